"""`python -m diagsim`."""

from diagsim.cli.main import main

main()
