from crib_app.cli import main

main()
