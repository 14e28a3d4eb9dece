"""Finds and downloads samples from the redbiom index of Qiita: the only network code."""
