from rulelang.cli import main
from rulelang.report.shell import program

if __name__ == "__main__":
    main(prog_name=program())
