#!/bin/bash
# check_tutorial.sh PAGE FIRST_STEP LAST_STEP [--any-numbers]
# Runs those steps of a tutorial in the current folder, with the `closwork` on the PATH. Each line of
# output that the page shows must be printed, in that order; blanks and the end of a line may differ.
# A block of C is saved under the last `NAME.c` that the text has named. Whatever is not under
# a numbered heading is step 0.
set -u
page=$1 first=$2 last=$3 any_numbers=${4:-}
# shellcheck disable=SC2034 # the tutorials' commands use it
checkout=$(cd "$(dirname "$0")/.." && pwd)

step=0 block='' command='' source_file='' n_commands=0 n_wrong=0
excerpt=()

normalise() {
    sed -E -e 's/[[:space:]]+/ /g; s/^ //; s/ $//' \
        ${any_numbers:+-e 's/(^| )[0-9][0-9.,]*/\1N/g'}
}

complain() {
    printf '%s: $ %s\n  %s\n' "$page" "$command" "$1"
    sed 's/^/  > /' .printed
    n_wrong=$((n_wrong + 1))
}

is_unfinished() {
    [[ $command == *\\ || -n $(bash -n <<<"$command" 2>&1) ]]
}

run_command() {
    [ -n "$command" ] || return 0
    local status=0 wanted printed
    eval "$command" >.printed 2>&1 </dev/null || status=$?
    # Status 1 is a finding, which the page must then show.
    ((status == 0 || (status == 1 && ${#excerpt[@]} > 0))) || complain "exits with $status"
    for wanted in "${excerpt[@]}"; do
        wanted=$(normalise <<<"$wanted")
        while IFS= read -r printed; do
            [[ $printed != "$wanted"* ]] || continue 2
        done
        complain "does not print: $wanted"
        break
    done < <(normalise <.printed)
    command='' excerpt=() n_commands=$((n_commands + 1))
}

mapfile -t lines <"$page"
for line in "${lines[@]}"; do
    if [[ $line == '```'* ]]; then
        run_command
        block=${line#'```'}
    elif [[ -z $block && $line =~ ^##\ ([0-9]*) ]]; then
        step=${BASH_REMATCH[1]:-0}
    elif [[ -z $block && $line =~ \`([a-z_]+\.c)\` ]]; then
        source_file=${BASH_REMATCH[1]}
    elif ((step < first || step > last)); then
        continue
    elif [[ $block == c && -n $source_file ]]; then
        printf '%s\n' "$line" >>"$source_file"
    elif [[ $block != console ]]; then
        continue
    elif [[ -n $command && ${#excerpt[@]} == 0 ]] && is_unfinished; then
        command+=$'\n'$line
    elif [[ $line == '$ '* ]]; then
        run_command
        command=${line#'$ '}
    else
        excerpt+=("$line")
    fi
done
echo "$n_commands commands, $n_wrong wrong"
((n_commands > 0 && n_wrong == 0))
