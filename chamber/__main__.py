from chamber.cli import main

main(prog_name="chamber")
