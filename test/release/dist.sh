#!/usr/bin/env bash
# Writes an archive for each OS/ARCH given, and their checksums, to dist/. Run it as `make dist`.
set -euo pipefail
cd "$(dirname "$0")/../.."
export CGO_ENABLED=0 COPYFILE_DISABLE=1 # The second keeps macOS's tar from adding files of its own.

version=$1
shift

# copy_licenses DIR gives DIR the terms of Go and of each module that the binary links.
copy_licenses() {
  {
    echo "go $(go env GOROOT)"
    go list -deps -f '{{with .Module}}{{if not .Main}}{{.Path}} {{.Dir}}{{end}}{{end}}' ./cmd/stagecut | sort -u
  } | while read -r module source; do
    mkdir -p "$1/$module"
    find "$source/" -maxdepth 1 -type f ! -name '*.go' \( -iname 'licen[cs]e*' -o -iname 'notice*' -o -iname 'copying*' \) \
      -exec install -m 644 {} "$1/$module" \;
  done
}

rm -rf dist
for platform; do
  export GOOS=${platform%/*} GOARCH=${platform#*/}
  name=stagecut-$version-$GOOS-$GOARCH
  mkdir -p "dist/$name"
  go build -trimpath -ldflags "-s -w -X main.version=$version" -o "dist/$name/stagecut" ./cmd/stagecut
  cp -R README.md CONTRIBUTING.md docs "dist/$name"
  copy_licenses "dist/$name/licenses"
  tar -C dist -czf "dist/$name.tar.gz" "$name"
  rm -r "dist/$name"
  echo "dist/$name.tar.gz"
done

cd dist
if command -v sha256sum >/dev/null; then
  sha256sum -- *.tar.gz >SHA256SUMS
else
  shasum -a 256 -- *.tar.gz >SHA256SUMS
fi
