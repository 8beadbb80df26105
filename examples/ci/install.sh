#!/usr/bin/env bash
# Downloads plangate's binary for this platform from a release, and checks its digest.
#
# usage: install.sh RELEASE_URL FOLDER
# Exits 0 with the binary in FOLDER, 4 if the release has none for this platform, and 1 on any other failure.
set -euo pipefail
release=${1:?give the URL under which the files of the release lie}
folder=${2:?give the folder to install into}

case "$(uname -s)-$(uname -m)" in
  Linux-x86_64) archive=plangate-x86_64-unknown-linux-musl.tar.gz ;;
  Linux-aarch64) archive=plangate-aarch64-unknown-linux-musl.tar.gz ;;
  Darwin-x86_64) archive=plangate-x86_64-apple-darwin.tar.gz ;;
  Darwin-arm64) archive=plangate-aarch64-apple-darwin.tar.gz ;;
  MINGW*-x86_64 | MSYS*-x86_64) archive=plangate-x86_64-pc-windows-msvc.zip ;;
  *) echo "plangate has no binary for $(uname -sm)" >&2 && exit 4 ;;
esac

downloads=$(mktemp -d)
trap 'rm -rf "$downloads"' EXIT

download() {
  local status
  status=$(curl --silent --show-error --location --retry 3 --output "$downloads/$1" --write-out '%{http_code}' \
    "$release/$1") || exit 1
  case $status in
    200) ;;
    404) echo "the release at $release has no $1" >&2 && exit 4 ;;
    *) echo "cannot download $release/$1: HTTP $status" >&2 && exit 1 ;;
  esac
}
download SHA256SUMS
download "$archive"

expected=$(awk -v name="$archive" '$2 == name { print $1 }' "$downloads/SHA256SUMS")
if command -v sha256sum > /dev/null; then digest=(sha256sum); else digest=(shasum -a 256); fi
read -r actual _ < <("${digest[@]}" < "$downloads/$archive")
if [ "$actual" != "$expected" ]; then
  echo "$archive does not have the digest that the release lists, so it was not installed" >&2
  exit 1
fi

mkdir -p "$folder"
case $archive in
  *.zip) unzip -q -o "$downloads/$archive" plangate.exe -d "$folder" ;;
  *) tar -xzf "$downloads/$archive" -C "$folder" plangate ;;
esac
