from sweepcore.cli import main

main()
