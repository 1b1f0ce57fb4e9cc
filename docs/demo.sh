#!/bin/sh
# Two made-up people and an agent share a tracker through a bare remote. `make demo` runs this.
set -eu

root=$(mktemp -d "${TMPDIR:-/tmp}/git-slop-demo.XXXXXX")
# Keep the user's own git configuration out of the story.
export GIT_CONFIG_GLOBAL=/dev/null GIT_CONFIG_NOSYSTEM=1 GIT_PAGER=cat SLOP_WARM=0
unset GIT_DIR GIT_WORK_TREE GIT_INDEX_FILE SLOP_SESSION SLOP_OFFLINE

say() { printf '\n\n## %s\n' "$1"; }
as() { cd "$root/$1"; export SLOP_ACTOR="$2"; }
run() {
    printf '\n%s$' "${PWD##*/}"
    for word; do case $word in *' '*) printf ' "%s"' "$word" ;; *) printf ' %s' "$word" ;; esac; done
    echo
    "$@"
}
clone() {
    git clone --quiet "$root/remote.git" "$root/$1" 2>/dev/null
    git -C "$root/$1" config user.name "$2"
    git -C "$root/$1" config user.email "$1@example.com"
}

git init --quiet --bare --initial-branch=main "$root/remote.git"
clone ada Ada
as ada human:Ada
git symbolic-ref HEAD refs/heads/main
git commit --quiet --allow-empty -m "Begin"
git push --quiet --set-upstream origin main
clone grace Grace

say "1. Ada starts a tracker and plans some work"
run git slop init --yes
run git slop new "CSV export"
run git slop new "Write the encoder" --parent csv-export --acceptance "Quotes commas"
run git slop new "Add the download button" --parent csv-export --blocked-by write-the-encoder

say "2. An agent in her clone takes a ticket, and pushes its code as usual"
as ada agent:coder
run git slop ready
run git switch --quiet -c encoder
run git slop start write-the-encoder
run git slop plan write-the-encoder "Encode rows" "Quote commas"
echo 'def encode(row): return ",".join(row)' > encoder.py
git add encoder.py
run git commit --quiet -m "Encode rows as CSV"
run git log -1 --format=%B
run git slop update write-the-encoder --progress "Rows work; quoting is next"
run git push --quiet --set-upstream origin encoder

say "3. Grace joins once. From then on a plain fetch brings the news"
as grace human:Grace
run git slop init
as ada agent:coder
run git slop plan write-the-encoder --check 1
echo '# Quotes commas.' >> encoder.py
run git commit --quiet --all -m "Quote commas"
run git push --quiet
as grace human:Grace
run git fetch --quiet
run git slop show write-the-encoder

say "4. Both edit one ticket without syncing, and nobody merges by hand"
run git slop update add-the-download-button --label ui
as ada human:Ada
run git slop update add-the-download-button --priority 1
run git slop sync
as grace human:Grace
run git slop sync
run git slop list button
as ada human:Ada
run git slop sync
run git slop list button

say "5. Review, done, and the ticket that waited is ready in both clones"
as ada agent:coder
run git slop review write-the-encoder --mr https://forge.example/shop/pull/1
run git slop done write-the-encoder --outcome "encode(row) gives one CSV line"
run git slop ready
as grace human:Grace
run git pull --quiet --ff-only
run git slop ready

for repository in remote.git ada grace; do git -C "$root/$repository" fsck --strict; done
printf '\ngit fsck --strict is clean on all three. The clones are in %s\n' "$root"
