"""Charts and pages. They work offline, and show every label as plain text."""
