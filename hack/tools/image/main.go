// Command image builds what the Dockerfile builds, from static Linux binaries
// and without a Docker engine.
//
//	image -tag NAME -o FILE.tar BINARY   writes an archive to load into a node
//	image -tag NAME BINARY...            pushes an image with one architecture per binary
package main

import (
	"archive/tar"
	"bytes"
	"debug/buildinfo"
	"encoding/pem"
	"errors"
	"flag"
	"io"
	"log"
	"os"
	"path/filepath"

	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
	"github.com/google/go-containerregistry/pkg/v1/types"
	"golang.org/x/crypto/x509roots/fallback/bundle"
)

const binDirectory = "/usr/local/bin"

func main() {
	tag := flag.String("tag", "", "the image's name and tag")
	archive := flag.String("o", "", "write this archive instead of pushing")
	flag.Parse()
	if err := run(*tag, *archive, flag.Args()); err != nil {
		log.Fatal(err)
	}
}

func run(tag, archive string, binaries []string) error {
	reference, err := name.NewTag(tag)
	if err != nil {
		return err
	}
	if len(binaries) == 0 || archive != "" && len(binaries) > 1 {
		return errors.New("name one binary for an archive, or at least one to push")
	}
	index := mutate.IndexMediaType(empty.Index, types.DockerManifestList)
	for _, binary := range binaries {
		platform, err := platformOf(binary)
		if err != nil {
			return err
		}
		image, err := build(binary, platform)
		if err != nil {
			return err
		}
		if archive != "" {
			return tarball.WriteToFile(archive, reference, image)
		}
		index = mutate.AppendManifests(index, mutate.IndexAddendum{Add: image, Descriptor: v1.Descriptor{Platform: &platform}})
	}
	return remote.WriteIndex(reference, index, remote.WithAuthFromKeychain(authn.DefaultKeychain))
}

func platformOf(binary string) (v1.Platform, error) {
	platform := v1.Platform{OS: "linux"}
	info, err := buildinfo.ReadFile(binary)
	if err != nil {
		return platform, err
	}
	for _, setting := range info.Settings {
		if setting.Key == "GOARCH" {
			platform.Architecture = setting.Value
		}
	}
	return platform, nil
}

func build(binary string, platform v1.Platform) (v1.Image, error) {
	entrypoint := binDirectory + "/" + filepath.Base(binary)
	files, err := rootFilesystem(binary, entrypoint)
	if err != nil {
		return nil, err
	}
	layer, err := tarball.LayerFromOpener(func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(files)), nil }, tarball.WithCompressedCaching)
	if err != nil {
		return nil, err
	}
	base, err := mutate.ConfigFile(empty.Image, &v1.ConfigFile{
		OS: platform.OS, Architecture: platform.Architecture, RootFS: v1.RootFS{Type: "layers"},
		Config: v1.Config{Entrypoint: []string{entrypoint}, Env: []string{"PATH=" + binDirectory}, User: "65532:65532"},
	})
	if err != nil {
		return nil, err
	}
	return mutate.AppendLayers(base, layer)
}

// rootFilesystem holds the binary and Mozilla's CA roots, rather than whatever this machine trusts.
func rootFilesystem(binary, entrypoint string) ([]byte, error) {
	program, err := os.ReadFile(binary)
	if err != nil {
		return nil, err
	}
	var roots []byte
	for root := range bundle.Roots() {
		// A file cannot express a constraint, so such a root would be trusted too far.
		if root.Constraint == nil {
			roots = append(roots, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: root.Certificate})...)
		}
	}
	var files bytes.Buffer
	writer := tar.NewWriter(&files)
	add := func(path string, mode int64, content []byte) error {
		if err := writer.WriteHeader(&tar.Header{Name: path[1:], Mode: mode, Size: int64(len(content))}); err != nil {
			return err
		}
		_, err := writer.Write(content)
		return err
	}
	err = errors.Join(add("/etc/ssl/certs/ca-certificates.crt", 0o644, roots), add(entrypoint, 0o755, program), writer.Close())
	return files.Bytes(), err
}
