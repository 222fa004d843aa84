from mdskit.cli import main

main()
