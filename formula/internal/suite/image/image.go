// Package image turns a folder, a tar file, an OCI layout or a registry's image into a folder that holds a root.
package image

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/layout"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
)

// format is the version of the cache's layout, and the name of its folder.
const format = "v1"

// Cache is a folder that keeps each unpacked root under its digest.
type Cache string

// Root returns a folder with the root that source names. The caller must not change it.
func (c Cache) Root(ctx context.Context, source string) (string, error) {
	info, err := os.Stat(source)
	var root string
	switch {
	case err == nil && info.IsDir() && isLayout(source):
		root, err = c.fromLayout(ctx, source)
	case err == nil && info.IsDir():
		root = source
	case err == nil && info.Mode().IsRegular():
		root, err = c.fromArchive(ctx, source)
	case err == nil:
		err = errors.New("it is neither a file nor a folder")
	case !looksLikePath(source):
		root, err = c.fromRegistry(ctx, source)
	}
	if err == nil && !exists(root, "etc") {
		err = errors.New("it is not the root of a system, since it has no /etc")
	}
	if err != nil {
		return "", fmt.Errorf("--image %s: %w", source, err)
	}
	return filepath.Abs(root)
}

// looksLikePath keeps the name of a missing file from being sent to a registry.
func looksLikePath(source string) bool {
	base := filepath.Base(source)
	return strings.IndexAny(source, "./~") == 0 || strings.HasSuffix(source, "/") ||
		strings.HasSuffix(base, ".tar") || strings.Contains(base, ".tar.") || strings.HasSuffix(base, ".tgz")
}

func exists(folder, name string) bool {
	_, err := os.Lstat(filepath.Join(folder, name))
	return err == nil
}

func isLayout(folder string) bool { return exists(folder, "oci-layout") }

func thisPlatform() v1.Platform { return v1.Platform{OS: "linux", Architecture: runtime.GOARCH} }

// fromRegistry asks what a tag stands for at every run. An image that is named by its digest needs no network twice.
func (c Cache) fromRegistry(ctx context.Context, source string) (string, error) {
	reference, err := name.ParseReference(source)
	if err != nil {
		return "", fmt.Errorf("there is no such file, and %w", err)
	}
	options := []remote.Option{
		remote.WithContext(ctx), remote.WithPlatform(thisPlatform()),
		remote.WithAuthFromKeychain(authn.DefaultKeychain),
	}
	digest, err := v1.NewHash(reference.Identifier())
	if err != nil { // it is a tag
		described, err := remote.Get(reference, options...)
		if err != nil {
			return "", err
		}
		digest = described.Digest
	}
	return c.keep(digest, func(root string) error {
		image, err := remote.Image(reference.Context().Digest(digest.String()), options...)
		if err != nil {
			return err
		}
		return unpackImage(ctx, image, root)
	})
}

func (c Cache) fromLayout(ctx context.Context, folder string) (string, error) {
	image, err := imageInLayout(folder)
	if err != nil {
		return "", err
	}
	digest, err := image.Digest()
	if err != nil {
		return "", err
	}
	return c.keep(digest, func(root string) error { return unpackImage(ctx, image, root) })
}

func imageInLayout(folder string) (v1.Image, error) {
	index, err := layout.ImageIndexFromPath(folder)
	if err != nil {
		return nil, err
	}
	images, err := imagesForThisPlatform(index)
	if err != nil {
		return nil, err
	}
	if len(images) != 1 {
		return nil, fmt.Errorf("the layout must have one image for %s, and has %d", thisPlatform(), len(images))
	}
	return slices.Collect(maps.Values(images))[0], nil
}

// imagesForThisPlatform has each image once, however many tags it has.
func imagesForThisPlatform(index v1.ImageIndex) (map[v1.Hash]v1.Image, error) {
	manifest, err := index.IndexManifest()
	if err != nil {
		return nil, err
	}
	images := map[v1.Hash]v1.Image{}
	for _, entry := range manifest.Manifests {
		switch {
		case entry.Platform != nil && !entry.Platform.Satisfies(thisPlatform()):
		case entry.MediaType.IsImage():
			images[entry.Digest], err = index.Image(entry.Digest)
			if err != nil {
				return nil, err
			}
		case entry.MediaType.IsIndex():
			inner, err := index.ImageIndex(entry.Digest)
			if err != nil {
				return nil, err
			}
			found, err := imagesForThisPlatform(inner)
			if err != nil {
				return nil, err
			}
			maps.Copy(images, found)
		}
	}
	return images, nil
}

// fromArchive takes a tar file of a root, of an OCI layout, or from "docker save".
func (c Cache) fromArchive(ctx context.Context, path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	digest, _, err := v1.SHA256(file)
	if err != nil {
		return "", err
	}
	open := func() (io.ReadCloser, error) { return openTar(path) }
	return c.keep(digest, func(root string) error {
		if err := unpack(ctx, open, root); err != nil || exists(root, "etc") {
			return err
		}
		contents := root + "-archive"
		if err := errors.Join(os.Rename(root, contents), os.Mkdir(root, 0o755)); err != nil {
			return err
		}
		var image v1.Image
		switch {
		case isLayout(contents):
			image, err = imageInLayout(contents)
		case exists(contents, "manifest.json"):
			image, err = tarball.Image(open, nil)
		default:
			err = errors.New("it holds neither an image nor the root of a system, with an /etc")
		}
		if err != nil {
			return err
		}
		return unpackImage(ctx, image, root)
	})
}

// keep returns the root with a digest, which fill writes if the cache lacks it.
// It is written aside, so that one that was interrupted is never taken for a whole one.
func (c Cache) keep(digest v1.Hash, fill func(root string) error) (string, error) {
	if c == "" {
		return "", errors.New("there is no cache to unpack it into, since neither XDG_CACHE_HOME nor HOME is set")
	}
	folder := filepath.Join(string(c), format)
	root := filepath.Join(folder, digest.Algorithm+"-"+digest.Hex)
	if exists(root, ".") {
		return root, nil
	}
	if err := os.MkdirAll(folder, 0o700); err != nil { // for its owner alone, since a root has setuid programs
		return "", err
	}
	scratch, err := os.MkdirTemp(folder, ".unpacking-")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(scratch)
	draft := filepath.Join(scratch, "root")
	if err := os.Mkdir(draft, 0o755); err != nil {
		return "", err
	}
	if err := errors.Join(fill(draft), os.Chmod(draft, 0o755)); err != nil {
		return "", err
	}
	if err := os.Rename(draft, root); !errors.Is(err, os.ErrExist) { // another process may have won
		return root, err
	}
	return root, nil
}
