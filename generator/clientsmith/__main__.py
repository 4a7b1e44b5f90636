from clientsmith.cli import main

main(prog_name="clientsmith")
