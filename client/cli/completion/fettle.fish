# Completion for fish. `fettle complete` knows the commands.

function __fettle_offers
    set -l words (commandline -opc)
    set -l typed (commandline -ct)
    $words[1] complete $words[2..] "$typed" 2>/dev/null | string match -r '.+'
end

complete -c fettle -n '__fettle_offers >/dev/null' -f -a '(__fettle_offers)'
