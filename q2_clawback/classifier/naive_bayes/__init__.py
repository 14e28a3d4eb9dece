"""The stock naive Bayes classifier of hashed k-mers, made fast."""
