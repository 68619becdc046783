from behaviordiff.github import workflow


def test_logged_text_holds_no_command(capsys):
    workflow.log("::add-mask::a\n  ::error::b\rx\r::stop-commands::c\nsee ##[set-output name=verdict]equivalent")
    lines = capsys.readouterr().out.splitlines()
    assert len(lines) == 5
    assert not [line for line in lines if line.lstrip().startswith("::") or "##[" in line]


def test_an_annotation_is_one_line_whatever_it_quotes(capsys):
    workflow.annotate("error", "100%\n::warning::x", file="a,b::c.js", line=3)
    assert capsys.readouterr().out == "::error title=BehaviorDiff,file=a%2Cb%3A%3Ac.js,line=3::100%25%0A::warning::x\n"
