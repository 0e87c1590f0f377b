# shellcheck shell=bash
# Sourced by the scripts that fetch from the machine's own Debian mirror. They need no root, and
# leave the machine's apt state alone.

codename=$(sed -n 's/^VERSION_CODENAME=//p' /etc/os-release)

# start_apt DESTINATION deb|deb-src SUITE [OPTION...]
# Moves to a scratch folder beside DESTINATION, and sets `apt` to an apt-get that works there.
start_apt() {
  local mirror
  # shellcheck disable=SC2016  # $(REPO_URI) is apt's own placeholder.
  mirror=$(apt-get indextargets --no-release-info --format '$(REPO_URI)' \
    "Release: $codename" 'Component: main' |
    awk '/debian\/$/ { if (!mirror) mirror = $0 } NR == 1 { first = $0 } END { print mirror ? mirror : first }')
  [[ -n $mirror ]] || { echo "apt has no Debian mirror" >&2; exit 1; }

  mkdir -p "$(dirname "$1")"
  work=$(mktemp -d "$1.XXXXXX")
  trap 'rm -rf "$work"' EXIT
  cd "$work" || exit
  mkdir -p lists/partial
  echo "$2 [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $mirror $3 main" >sources.list
  apt=(apt-get -qq -o "Dir::Etc::SourceList=$work/sources.list" -o Dir::Etc::SourceParts=-
    -o "Dir::State::Lists=$work/lists" -o "Dir::Cache=$work" -o "APT::Sandbox::User=$(id -un)"
    "${@:4}")
  "${apt[@]}" update
}
