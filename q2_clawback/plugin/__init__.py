"""QIIME 2 adapters and registration, one module per family of actions."""
