from osnbench.cli import main

main()
