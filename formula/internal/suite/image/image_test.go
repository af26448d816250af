package image

import (
	"archive/tar"
	"bytes"
	"io"
	"io/fs"
	"log"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/registry"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/layout"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
	"pgregory.net/rapid"
)

func must(t rapid.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// archive takes members as "NAME/", "NAME", "NAME -> TARGET" or, for a hard link, "NAME = ORIGINAL".
func archive(t rapid.TB, members ...string) func() (io.ReadCloser, error) {
	var content bytes.Buffer
	writer := tar.NewWriter(&content)
	for _, member := range members {
		header := &tar.Header{Name: member, Mode: 0o755, Typeflag: tar.TypeReg}
		if link, target, found := strings.Cut(member, " -> "); found {
			header = &tar.Header{Name: link, Linkname: target, Typeflag: tar.TypeSymlink}
		} else if link, original, found := strings.Cut(member, " = "); found {
			header = &tar.Header{Name: link, Linkname: original, Typeflag: tar.TypeLink}
		} else if strings.HasSuffix(member, "/") {
			header.Typeflag = tar.TypeDir
		}
		must(t, writer.WriteHeader(header))
	}
	must(t, writer.Close())
	return func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(content.Bytes())), nil }
}

func listing(t rapid.TB, root string) (names []string) {
	must(t, fs.WalkDir(os.DirFS(root), ".", func(name string, _ fs.DirEntry, err error) error {
		names = append(names, name)
		return err
	}))
	return names[1:]
}

func layered(t *testing.T) v1.Image {
	image := empty.Image
	for _, members := range [][]string{
		{"etc/", "etc/gone", "etc/kept", "opt/old/file", "run/", "var/run -> /run"},
		{"etc/.wh.gone", "etc/twin = etc/kept", "opt/new", "opt/.wh..wh..opq", "var/run/pid"},
	} {
		layer, err := tarball.LayerFromOpener(archive(t, members...))
		must(t, err)
		image, err = mutate.AppendLayers(image, layer)
		must(t, err)
	}
	return image
}

func expectLayered(t *testing.T, cache Cache, source string) string {
	t.Helper()
	root, err := cache.Root(t.Context(), source)
	must(t, err)
	want := []string{"etc", "etc/kept", "etc/twin", "opt", "opt/new", "run", "run/pid", "var", "var/run"}
	if got := listing(t, root); !slices.Equal(got, want) {
		t.Fatalf("%s gave %v, want %v", source, got, want)
	}
	return root
}

func TestRegistryImageIsCachedByDigest(t *testing.T) {
	server := httptest.NewServer(registry.New(registry.Logger(log.New(io.Discard, "", 0))))
	defer server.Close()
	tag, err := name.NewTag(server.Listener.Addr().String() + "/root:latest")
	must(t, err)
	image := layered(t)
	must(t, remote.Write(tag, image))
	cache := Cache(t.TempDir())
	byTag := expectLayered(t, cache, tag.String())

	server.Close()
	digest, err := image.Digest()
	must(t, err)
	if byDigest := expectLayered(t, cache, tag.Context().Digest(digest.String()).String()); byDigest != byTag {
		t.Errorf("one image is kept at %s and at %s", byTag, byDigest)
	}
}

func TestLayoutsAndSavedImages(t *testing.T) {
	folder := t.TempDir()
	written, err := layout.Write(folder+"/layout", empty.Index)
	must(t, err)
	must(t, written.AppendImage(layered(t)))
	must(t, written.AppendImage(empty.Image, layout.WithPlatform(v1.Platform{OS: "windows", Architecture: "386"})))
	expectLayered(t, Cache(t.TempDir()), folder+"/layout")

	var packed bytes.Buffer
	writer := tar.NewWriter(&packed)
	must(t, writer.AddFS(os.DirFS(folder+"/layout")))
	must(t, writer.Close())
	must(t, os.WriteFile(folder+"/layout.tar", packed.Bytes(), 0o644))
	expectLayered(t, Cache(t.TempDir()), folder+"/layout.tar")

	must(t, tarball.WriteToFile(folder+"/saved.tar", name.MustParseReference("localhost/root"), layered(t)))
	expectLayered(t, Cache(t.TempDir()), folder+"/saved.tar")
}

func TestDamagedLayerIsNotKept(t *testing.T) {
	folder := t.TempDir()
	written, err := layout.Write(folder, empty.Index)
	must(t, err)
	image := layered(t)
	must(t, written.AppendImage(image))
	manifest, err := image.Manifest()
	must(t, err)
	must(t, os.Truncate(filepath.Join(folder, "blobs/sha256", manifest.Layers[1].Digest.Hex), 40))
	cache := t.TempDir()
	if _, err := Cache(cache).Root(t.Context(), folder); err == nil {
		t.Error("it was accepted")
	}
	if left := listing(t, cache); len(left) != 1 {
		t.Errorf("the cache has %v", left)
	}
}

func TestMembersStayInsideTheRoot(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		folder, err := os.MkdirTemp("", "image")
		must(t, err)
		defer os.RemoveAll(folder)
		// The root lies deep enough that a member which did get out would still be in the test's own folder.
		above := filepath.Join(folder, strings.Repeat("d/", 24))
		root := filepath.Join(above, "root")
		must(t, os.MkdirAll(root, 0o755))
		must(t, os.WriteFile(filepath.Join(above, "a"), nil, 0o600))
		before := listing(t, folder)

		part := rapid.SampledFrom([]string{"a", "b", "..", ".wh.a", ".wh...", ".wh..wh..opq"})
		path := rapid.Map(rapid.SliceOfN(part, 1, 3), func(parts []string) string { return strings.Join(parts, "/") })
		member := rapid.Custom(func(t *rapid.T) string {
			target := rapid.OneOf(path, rapid.SampledFrom([]string{above, above + "/a"})).Draw(t, "target")
			kinds := rapid.SampledFrom([]string{"", "/", " -> " + target, " = " + target})
			return path.Draw(t, "name") + kinds.Draw(t, "kind")
		})
		_ = unpack(t.Context(), archive(t, rapid.SliceOfN(member, 1, 5).Draw(t, "members")...), root) // it may refuse

		inRoot := func(name string) bool { return strings.Contains(name, "root/") }
		if after := slices.DeleteFunc(listing(t, folder), inRoot); !slices.Equal(after, before) {
			t.Fatalf("outside the root there is now %v", after)
		}
		if info, err := os.Lstat(filepath.Join(above, "a")); err != nil || info.Mode() != 0o600 {
			t.Fatalf("the file outside was changed: %v, %v", info, err)
		}
	})
}
