#!/usr/bin/env bash
# A tour of gsd with the real command, in a new temporary repository. Run it with `make demo`.
# It checks what it shows, and stops at the first thing that is not so.
set -euo pipefail
examples=$(cd "$(dirname "$0")" && pwd)
tour=$(mktemp -d "${TMPDIR:-/tmp}/gsd-tour.XXXXXX")
unset GIT_DIR GIT_WORK_TREE GIT_INDEX_FILE GSD_JOURNAL_URL
export GSD_HOME=$tour/home GSD_ACTOR=tour GIT_CONFIG_GLOBAL=$tour/gitconfig GIT_PAGER=cat
git config --global user.name tour
git config --global user.email tour@example.invalid
git init -q -b main "$tour/shop"
cd "$tour/shop"
echo "# Shop" > README.md
git add . && git commit -q -m "Start the shop"

chapter() { printf '\n\n== %s ==\n' "$1"; }
fail() { printf '\nThe tour failed: %s\n' "$1" >&2; exit 1; }
prompt() {
    local word line=
    for word in "$@"; do
        [[ $word == *" "* ]] && line+=" \"$word\"" || line+=" $word"
    done
    printf '\n$%s\n' "$line"
}
run() { prompt "$@"; "$@"; }
examine() { prompt "$@"; "$@" 2>&1 | tee "$tour/output"; }
shows() { grep -qF -- "$1" "$tour/output" || fail "that should show: $1"; }
lacks() { if grep -qF -- "$1" "$tour/output"; then fail "that should not show: $1"; fi; }

chapter "Plan a milestone"
run gsd init
run gsd plan "$examples/billing.yaml"
run gsd decision add "How money is stored" --choice "Integer cents" --rationale "Floats round" --scope M001/S01
run gsd requirement add "An invoice can be saved as a draft" --owner M001/S01
examine gsd task complete M001/S01/T02 && fail "that should be refused"
shows "waiting for T01"

chapter "Type a rule into KNOWLEDGE.md, as you would in an editor"
echo "| | billing | Never log a card number | It is the law | |" >> .gsd/KNOWLEDGE.md
examine gsd knowledge list
shows "K001  rule  Never log a card number"

chapter "Do the work: each command is an event, and the markdown follows"
mkdir -p db app
echo "CREATE TABLE invoices (cents INTEGER);" > db/schema.sql
run gsd task complete M001/S01/T01 --summary "Added the invoices table, in cents"
run gsd status
examine cat .gsd/milestones/M001/S01-PLAN.md
shows "[x] **T01"
echo "def save_draft(): ..." > app/invoices.py
run gsd task complete M001/S01/T02 --summary "A draft can be saved"
run gsd slice complete M001/S01 --summary "Invoices can be drafted"
run gsd slice uat M001/S01 --verdict pass

chapter "Finish the milestone, and kill -9 gsd in the middle of its closeout commit"
echo "STRIPE_KEY=not-for-git" > .env
cat > .git/hooks/pre-commit <<HOOK
#!/bin/sh
kill -9 "\$(cat "$tour/pid")"
rm "\$0"
exit 1
HOOK
chmod +x .git/hooks/pre-commit
printf '\n$ gsd milestone complete M001\n'
bash -c 'echo $$ > "$0"; exec gsd milestone complete M001 --summary "Customers get invoices"' "$tour/pid" || status=$?
[[ ${status-0} -eq 137 ]] || fail "gsd should have been killed"
run gsd status
run gsd recover
examine git log -1 --format=%B --name-only -- . :!.gsd
shows db/schema.sql
lacks .env
[[ $(git log --grep '^GSD-Unit: M001$' --oneline | wc -l) -eq 1 ]] || fail "there should be one closeout commit"
rm .env

chapter "Lose the database and the documents, and get the same bytes back"
rm -r .gsd/gsd.db* .gsd/milestones .gsd/DECISIONS.md .gsd/KNOWLEDGE.md
run gsd replay
run git diff --exit-code --stat
run gsd doctor

chapter "A quick task needs no plan. It is not done until its check passes"
run gsd quick "Fix the title" --verify "grep -q 'The shop' README.md"
examine gsd task complete Q001 --check && fail "that should be refused"
shows "exited with 1"
echo "# The shop" > README.md
run gsd task complete Q001 --check --commit
examine git log -1 --format=%B --name-only
shows "GSD-Task: Q001"
shows README.md

chapter "A teammate's branch brings a bad rule. Review it, try it, and reject it"
git clone -q -b main . "$tour/teammate"
git -C "$tour/teammate" switch -qc shortcut
GSD_ACTOR=teammate gsd -C "$tour/teammate" knowledge add rule "Tests are optional" > /dev/null
GSD_ACTOR=teammate gsd -C "$tour/teammate" commit > /dev/null
git fetch -q "$tour/teammate" shortcut:shortcut
examine gsd diff main...shortcut
shows "Tests are optional"
run git switch shortcut
examine gsd knowledge list
shows "Tests are optional"
run git switch main
run git branch -D shortcut
examine gsd knowledge list
lacks "Tests are optional"

chapter "Let an agent do two more milestones, each in a worktree. It is a scripted agent, not a model"
cat > .gsd/PREFERENCES.md <<PREFERENCES
---
git: {isolation: worktree}
agent:
  command: [python3, "$examples/scripted_agent.py"]
---
PREFERENCES
run gsd plan "$examples/reports.yaml"
run gsd auto
run git log --oneline
git cat-file -e main:app/tax.py && git cat-file -e main:app/reports.py || fail "the agent's work should be on main"

chapter "A fresh clone has the whole history, and you can question it"
run gsd commit
git clone -q . "$tour/clone"
cd "$tour/clone"
examine gsd why db/schema.sql
shows "How money is stored"
examine gsd search cents
shows D001
examine gsd log M001/S01/T01
shows "Added the invoices table"
examine gsd status --at 10
shows "1/2 tasks"
run gsd decision add "A slip of the finger"
run gsd undo
examine gsd decision list
lacks "A slip of the finger"
run gsd -C "$tour/shop" report

chapter "The rejected branch has left no trace in any commit"
examine git log --all --oneline -S "Tests are optional"
[[ ! -s $tour/output ]] || fail "a commit holds the rejected rule"
echo "(none)"

printf '\nThe project is in %s, to look at or delete.\n' "$tour/shop"
