#!/bin/sh
# Help, the man page and completions.
# shellcheck source=tests/cli/lib.sh
# shellcheck disable=SC2016 # dollars in single quotes are for the inner shell
. "$(dirname "$0")/lib.sh"

filters() {
    imfilt --list | cut -d ' ' -f 1
}

options() {
    imfilt --help | sed -n 's/^  \(-., \|    \)\(--[a-z-]*\).*/\2/p'
}

test_help_fits_a_terminal() {
    for topic in '' $(filters); do
        expect 0 imfilt "--help${topic:+=}$topic"
        equal "$(grep -v '^Example' "$stdout" | awk 'length > 80')" ""
    done
}

test_help_for_a_filter() {
    expect 0 imfilt --help=gaussian
    printed 'gaussian SIGMA'
    printed 'edge='
    imfilt -h gaussian | cmp - "$stdout"
    refused "did you mean 'gaussian'" --help=gausian
}

test_every_example_runs() {
    noise 64 64 3 >in.jpg
    for filter in $(filters); do
        imfilt --help="$filter" | sed -n 's/^Example: //p'
    done >examples.sh
    holds examples.sh gaussian
    expect 0 sh -ex examples.sh
}

test_version() {
    imfilt -V | head -n 1 | grep -qx 'imfilt [0-9][0-9.]*'
}

test_man_page_is_complete_and_clean() {
    imfilt --generate=man <"$srcdir/man/imfilt.1.in" >imfilt.1
    equal "$(grep '@[A-Z]*@' imfilt.1)" ""
    cmp -s imfilt.1 "$srcdir/man/imfilt.1" || fail "man/imfilt.1 is stale: run make update-man"
    for filter in $(filters); do
        holds imfilt.1 ".SS $filter"
    done
    [ "$(options | wc -l)" -gt 30 ]
    for option in $(options); do
        holds imfilt.1 "\\fB$(echo "$option" | sed 's/-/\\-/g')\\fR"
    done
    need mandoc
    expect 0 mandoc -Tlint imfilt.1
    silent
}

# bash_offers WORD...: the last word is being completed.
bash_offers() {
    bash -c '. ./completion; COMP_WORDS=(imfilt "$@") COMP_CWORD=$#; _imfilt; echo "${COMPREPLY[*]}"' bash "$@"
}

test_bash_completion() {
    need bash
    imfilt --generate=bash >completion
    equal "$(bash_offers --sal)" --salvage
    equal "$(bash_offers -t p)" "png pnm pbm pam"
    equal "$(bash_offers --depth = f)" float
    equal "$(bash_offers -o out.png --quality = 80 gauss)" gaussian
    equal "$(bash_offers "'copy | gaussian 2 edge=w")" "copy | gaussian 2 edge=wrap copy | gaussian 2 edge=wrap "
    equal "$(bash_offers copy gauss)" ""
    equal "$(bash_offers -f s.pipe gauss)" ""
}

test_fish_completion() {
    need fish
    imfilt --generate=fish >completion
    touch gauss.png
    for pair in '--sal:--salvage' '-d f:float' '-j 2 gauss:gaussian' 'copy gauss:gauss.png' \
        "'copy | gaussian 2 edge=w:copy | gaussian 2 edge=wrap"; do
        offered=$(HOME=$PWD fish --no-config -c 'source completion; complete -C "imfilt $argv"' -- "${pair%:*}")
        equal "$(echo "$offered" | cut -f 1 | tr -d "'")" "${pair#*:}"
    done
}

# zsh completes only in its line editor, so this types into a terminal and reads the line back.
test_zsh_completion() {
    need zsh
    imfilt --generate=zsh >_imfilt
    cat >.zshrc <<'END'
fpath=($PWD $fpath)
autoload -U compinit && compinit -u -D
record() { zle complete-word; print -r -- $BUFFER >>lines; BUFFER= }
zle -N record && bindkey '^I' record
END
    printf '%s\t' 'imfilt --sal' 'imfilt -d f' "imfilt -j 2 'copy | gauss" "imfilt 'gaussian 2 edge=w" >keys
    ZDOTDIR=$PWD timeout 60 zsh -fc 'zmodload zsh/zpty; zpty shell zsh -d -i; zpty -w shell "$(<keys)exit"
        zpty -r shell >/dev/null'
    equal "$(sed 's/ $//' lines)" "imfilt --salvage
imfilt -d float
imfilt -j 2 'copy | gaussian
imfilt 'gaussian 2 edge=wrap"
}

run_tests "$@"
