"""The command line, notebooks and editors: thin layers over the checker."""
