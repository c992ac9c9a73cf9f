import pytest

from gsd_journal.adapters.codebase.nearby import look
from gsd_journal.adapters.codebase.symbols import defined_in
from support import Repo

SOURCES = {
    "a.py": (
        "def _z(): ...\r\nasync def a(x):\n    def no(): ...\nclass B[T]:\nclass of things\ntype C = int",
        "a B C _z",
    ),
    "a.tsx": (
        "export default async function a() {}\nexport const b = 1\nconst c = async (x: T): U => x\nconst no = 5\n"
        "interface D {}\nexport const enum E {}\nfunction* f() {}\nexport default class extends No {}\n"
        "export type { No } from 'x'\nexports.g = 1",
        "a b c D E f g",
    ),
    "a.go": ("func A() {}\nfunc (s *S) B() {}\ntype S struct {}\nvar no = 1", "A B S"),
    "a.rs": ("pub(crate) async fn a() {}\nstruct B;\npub trait C {}\nimpl C for B {\n    fn no() {}\n}", "a B C"),
    "A.java": ("public final class A {\n    public static List<B> b(int x) {}\n    private void no() {}\n}", "A b"),
    "A.cs": ("namespace N {\n    public sealed record A {\n        public async Task B() {}\n    }\n}", "A B"),
    "a.kt": ("data class A(val x: Int)\nsuspend fun String.b() {}\nenum class C {}", "A b C"),
    "a.swift": ("public struct A {}\nfunc b() {}\nprotocol C {}", "A b C"),
    "a.dart": ("class A {}\nFuture<void> b() async {}", "A b"),
    "a.php": ("final class A {\n    public function b() {}\n}\nfunction c() {}", "A b c"),
    "a.rb": ("module A\n  class N::B < C\n  end\n  def self.ok?\n  end\nend", "A B ok?"),
    "a.ex": ("defmodule A.B do\n  def c(x), do: x\n  defp no(x), do: x\nend", "A.B c"),
    "a.cpp": (
        "struct A {\n};\nstatic char *b(void) {\n  return no(1);\n}\nint N::c() {}\ntypedef struct {\n} D;",
        "A b c D",
    ),
    "a.sh": ("a() {\n}\nfunction b {\n}", "a b"),
    "a.lua": ("local function a() end\nfunction M.b() end", "a b"),
    "a.sql": ('CREATE TABLE IF NOT EXISTS shop.a (id int);\ncreate unique index "b" on a (id);', "a b"),
    "a.proto": ("message A {}\nservice B {}", "A B"),
    "a.md": ("def no(): ...", ""),
}


@pytest.mark.parametrize("name", SOURCES)
def test_the_main_symbols_of_each_language_are_found(name):
    text, wanted = SOURCES[name]
    assert defined_in(name, text) == wanted.split()


@pytest.mark.parametrize("name", SOURCES)
def test_a_very_long_line_gives_no_very_long_name(name):
    lines = (
        start + filler * 50_000 for start in ("", "def ", "class ", "func ", "const ") for filler in ("a", "a ", "(")
    )
    assert all(len(symbol) <= 81 for symbol in defined_in(name, "\n".join(lines)))


@pytest.mark.parametrize(
    ("source", "test"),
    [
        ("pkg/cart.go", "pkg/cart_test.go"),
        ("web/src/Cart.tsx", "web/src/Cart.test.tsx"),
        ("web/src/cart.js", "web/src/__tests__/cart.js"),
        ("api/src/main/java/shop/Cart.java", "api/src/test/java/shop/CartTest.java"),
        ("app/models/cart.rb", "spec/models/cart_spec.rb"),
        ("src/shop/cart.py", "tests/unit/test_cart.py"),
        ("cart.py", "tests/test_cart.py"),
    ],
)
def test_a_files_tests_are_found_where_its_language_keeps_them(tmp_path, source, test):
    for name in (source, test):
        Repo(tmp_path).write(name, "")
    assert [each.path for each in look(tmp_path, [source], ()).neighbours] == [test]
