import json
import subprocess
from pathlib import Path

from pygments import lexers
from pygments.token import Token

from geomdsl.elaborate.calls import FUNCTION_NAMES
from geomdsl.resources import library_files
from geomdsl.syntax.layout import KEYWORDS

EXTENSION = Path(__file__).parents[2] / "grammar" / "vscode"
SAMPLE = """model M extends Regular {
  theorem metric for scalar f: log(A11_i) = 1.5 letter² otherwise "#" # note
}"""
SCOPES = {
    "keyword.control": Token.Keyword,
    "entity.name.type": Token.Name.Class,
    "entity.name.function": Token.Name.Label,
    "support.function": Token.Name.Builtin,
    "variable.other": Token.Name,
    "constant.numeric": Token.Number,
    "keyword.operator": Token.Operator,
    "string.quoted.double": Token.String,
    "comment.line.number-sign": Token.Comment.Single,
}
# Tokenises standard input with the engine inside VS Code.
TEXTMATE = """
const fs = require("fs"), [root, grammar] = process.argv.slice(1);
const textmate = require(root + "/vscode-textmate"), onig = require(root + "/vscode-oniguruma");
const onigLib = onig.loadWASM(fs.readFileSync(root + "/vscode-oniguruma/release/onig.wasm")).then(() => onig);
const loadGrammar = async () => JSON.parse(fs.readFileSync(grammar, "utf8"));
new textmate.Registry({ onigLib, loadGrammar }).loadGrammar("source.geo").then((geo) => {
  const tokens = (line) =>
    geo.tokenizeLine(line).tokens.map((t) => [t.scopes[1], line.slice(t.startIndex, t.endIndex)]);
  console.log(JSON.stringify(fs.readFileSync(0, "utf8").split("\\n").flatMap(tokens)));
});
"""


def tokens(text):
    found = lexers.get_lexer_by_name("geo").get_tokens(text)
    return [(kind, word) for kind, word in found if kind in SCOPES.values()]


def test_pygments_finds_the_lexer_and_tells_labels_from_keywords():
    assert lexers.get_lexer_for_filename("a.geo").name == "geomdsl"
    kinds = {word: kind for kind, word in tokens(SAMPLE)}
    words = ("M", "metric", "scalar", "log", "A11_i", "letter", "²", '"#"', "# note")
    assert [kinds[word] for word in words] == [
        Token.Name.Class, Token.Name.Label, Token.Keyword, Token.Name.Builtin, Token.Name, Token.Name,
        Token.Number, Token.String, Token.Comment.Single,
    ]  # fmt: skip


def test_textmate_agrees_with_pygments(program):
    root = subprocess.run([program("npm"), "root", "--global"], capture_output=True, text=True).stdout.strip()
    if not Path(root, "vscode-textmate").is_dir():
        program("vscode-textmate (npm install --global vscode-textmate vscode-oniguruma)")
    words = [*(f"{keyword} x" for keyword in KEYWORDS), *(f"show {name}(x)" for name in FUNCTION_NAMES)]
    text = "\n".join([SAMPLE, *words, *(path.read_text("utf-8") for path in library_files().values())])
    command = [program("node"), "-e", TEXTMATE, root, EXTENSION / "geo.tmLanguage.json"]
    found = json.loads(
        subprocess.run(command, input=text, capture_output=True, encoding="utf-8", check=True).stdout
    )
    theirs = [(SCOPES[scope.removesuffix(".geo")], c) for scope, word in found if scope for c in word]
    assert theirs == [(kind, c) for kind, word in tokens(text) for c in word]


def test_the_extension_names_files_that_exist():
    manifest = json.loads((EXTENSION / "package.json").read_text("utf-8"))
    (language,), (grammar,) = (manifest["contributes"][part] for part in ("languages", "grammars"))
    assert (EXTENSION / manifest["main"]).is_file()
    assert json.loads((EXTENSION / language["configuration"]).read_text("utf-8"))["comments"] == {
        "lineComment": "#"
    }
    assert json.loads((EXTENSION / grammar["path"]).read_text("utf-8"))["scopeName"] == grammar["scopeName"]
