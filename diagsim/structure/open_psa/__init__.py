"""Static fault trees in the Open-PSA Model Exchange Format, read and written."""
