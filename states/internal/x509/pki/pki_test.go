package pki

import (
	"bytes"
	"crypto/x509"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"formula/jinja/value"
)

func TestNameSurvivesTextAndDER(t *testing.T) {
	attribute := rapid.Custom(func(t *rapid.T) Attribute {
		oid := rapid.SampledFrom([]string{"2.5.4.10", "2.5.4.11", "2.5.4.4", "1.2.3.4"}).Draw(t, "oid")
		return Attribute{oid, rapid.StringOf(rapid.RuneFrom([]rune(`aB1 ,+=\"#;<é`))).Draw(t, "value")}
	})
	rapid.Check(t, func(t *rapid.T) {
		name := Name(rapid.SliceOfN(rapid.SliceOfN(attribute, 1, 3), 1, 4).Draw(t, "name"))
		parsed, err := ParseName(name.String())
		if err != nil || !parsed.Equal(name) {
			t.Fatalf("%q was read as %v: %v", name.String(), parsed, err)
		}
		der, err := name.DER()
		if err != nil || !ReadName(der).Equal(name) {
			t.Fatalf("%v came back as %v: %v", name, ReadName(der), err)
		}
	})
}

func TestPEMIsReadHoweverItsLinesEnd(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		content := rapid.SliceOfN(rapid.Byte(), 1, 200).Draw(t, "content")
		ending := rapid.SampledFrom([]string{"\n", "\r\n", "", " ", "\n    ", `\n`}).Draw(t, "ending")
		start := rapid.SampledFrom([]string{"", "\xef\xbb\xbf", "Zoë's certificate\n"}).Draw(t, "start")
		text := start + strings.ReplaceAll(string(ToPEM(CertificateBlock, content)), "\n", ending)
		blocks := Blocks([]byte(text + text))
		if len(blocks) != 2 || !bytes.Equal(blocks[1].Bytes, content) {
			t.Fatalf("%q gave %v", text, blocks)
		}
	})
}

// A setting is either refused, or gives a certificate that can be described and needs no change.
func TestAnySettingIsRefusedOrSettles(t *testing.T) {
	key, err := KeyKind{Algorithm: "ed25519"}.Generate()
	if err != nil {
		t.Fatal(err)
	}
	word := rapid.SampledFrom([]string{
		"critical", "CA:true", "pathlen:1", "keyid", "issuer:always", "issuer:copy", "hash", "keyCertSign",
		"DNS:a.example", "DNS:", "IP:192.0.2.1", "IP:192.0.2.0/33", "URI:http://é.example/", "dirName:CN=a",
		"1.2.3", "OCSP;URI:http://a.example", "permitted;DNS:a.example", "status_request", "", ":", ";",
		"serverAuth", "RID:1", "3",
	})
	rapid.Check(t, func(t *rapid.T) {
		words := rapid.SliceOfN(word, 0, 3).Draw(t, "words")
		setting := rapid.SampledFrom([]any{strings.Join(words, ", "), value.ListOf(words)}).Draw(t, "setting")
		argument := rapid.SampledFrom(extensionTypes).Draw(t, "extension").key
		draft := Draft{
			Subject: sequence(), PublicKey: key.Public(), Signer: key, Digest: "sha256",
			Settings: value.NewDict(argument, setting), NotBefore: time.Now(), NotAfter: time.Now(),
		}
		certificate, err := draft.Certificate()
		if err != nil {
			return
		}
		if _, err := DescribeCertificate(certificate); err != nil {
			t.Fatal(err)
		}
		changes, err := draft.CompareCertificate(certificate)
		if err != nil || changes.Len() > 0 {
			t.Fatalf("%s: %v gives %s: %v", argument, setting, value.Repr(changes), err)
		}
	})
}

// A damaged key is refused or read, and only a right passphrase opens a sound one.
func TestDamagedKeysCauseNoPanic(t *testing.T) {
	key, err := KeyKind{"ec", 256}.Generate()
	if err != nil {
		t.Fatal(err)
	}
	encrypted, err := KeyFormat{Encoding: "der", Passphrase: "right"}.Encode(key)
	if err != nil {
		t.Fatal(err)
	}
	if read, err := ReadKey(encrypted, "right"); err != nil || !SameKey(read.Public(), key.Public()) {
		t.Fatalf("the key was not read back: %v", err)
	}
	plain, _ := x509.MarshalPKCS8PrivateKey(key)
	rapid.Check(t, func(t *rapid.T) {
		damaged := bytes.Clone(rapid.SampledFrom([][]byte{encrypted, plain}).Draw(t, "key"))
		damaged[rapid.IntRange(0, len(plain)-1).Draw(t, "place")] = rapid.Byte().Draw(t, "byte")
		if read, err := ReadKey(damaged, "wrong"); err == nil && read.Encrypted {
			t.Fatal("a wrong passphrase opened the key")
		}
	})
}

func TestListGivesAnAttributeForEachItem(t *testing.T) {
	name, err := ParseName(value.NewDict("CN", "shop", "OU", value.NewList("sales", "web")))
	if want := "CN=shop,OU=web,OU=sales"; err != nil || name.String() != want {
		t.Errorf("got %s, %v; want %s", name, err, want)
	}
	if _, err := ParseName(value.NewDict("OU", value.NewDict("a", "b"))); err == nil {
		t.Error("a mapping was taken for text")
	}
}
