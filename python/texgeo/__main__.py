from texgeo.cli.app import main

main()
