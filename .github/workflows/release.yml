# Publishes a release when a tag such as v0.2.0 is pushed.
name: release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

jobs:
  publish:
    runs-on: ubuntu-24.04
    permissions:
      contents: write
      packages: write
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - name: Check that the tag, the version and the changelog agree
        run: |
          version=$(cargo pkgid | sed 's/.*[#@]//')
          if [ "$GITHUB_REF_NAME" != "v$version" ]; then
            echo "The tag is $GITHUB_REF_NAME, and Cargo.toml has $version." >&2
            exit 1
          fi
          awk -v heading="## $version" '/^## /{ours = $0 == heading; next} ours' CHANGELOG.md > "$RUNNER_TEMP/notes.md"
          if [ ! -s "$RUNNER_TEMP/notes.md" ]; then
            echo "CHANGELOG.md has nothing under '## $version'." >&2
            exit 1
          fi
          {
            echo "VERSION=$version"
            echo "ROLLWAVE_IMAGE=ghcr.io/${GITHUB_REPOSITORY,,}"
            echo "ROLLWAVE_DOWNLOADS=$GITHUB_SERVER_URL/$GITHUB_REPOSITORY/releases/download/$GITHUB_REF_NAME"
          } >> "$GITHUB_ENV"
      - name: Build
        run: |
          sudo apt-get update
          sudo apt-get install --yes musl-tools skopeo
          release/build "$RUNNER_TEMP/release"
      - name: Push the image
        env:
          TOKEN: ${{ github.token }}
        run: |
          skopeo login --username "$GITHUB_ACTOR" --password-stdin ghcr.io <<< "$TOKEN"
          skopeo copy "oci-archive:$RUNNER_TEMP/release/rollwave-$VERSION-linux-amd64.image.tar" \
            "docker://$ROLLWAVE_IMAGE:$VERSION"
      - name: Publish the files
        env:
          GH_TOKEN: ${{ github.token }}
        run: gh release create "$GITHUB_REF_NAME" --verify-tag --notes-file "$RUNNER_TEMP/notes.md" "$RUNNER_TEMP"/release/*
