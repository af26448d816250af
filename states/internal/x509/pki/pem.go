package pki

import (
	"bytes"
	"encoding/base64"
	"encoding/pem"
	"regexp"
	"strings"
	"sync"
)

// The types of PEM block that are written here.
const (
	CertificateBlock = "CERTIFICATE"
	RequestBlock     = "CERTIFICATE REQUEST"
)

// blockPattern has the type, the two headers of a key that OpenSSL encrypted in its traditional way, and the content.
var blockPattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`-----BEGIN ([0-9A-Z ]+)-----\s*` +
		`(?:Proc-Type: (4,ENCRYPTED)\s*DEK-Info: (DES[\w-]*,[0-9A-F]{16}|[\w-]+,[0-9A-F]{32}))?` +
		`([^-]*)-----END [0-9A-Z ]+-----`)
})

// IsPEM says whether data has the start of a PEM block.
func IsPEM(data []byte) bool { return bytes.Contains(data, []byte("-----BEGIN")) }

// Blocks reads PEM however its lines were broken, indented, joined or escaped on their way through YAML.
func Blocks(data []byte) []*pem.Block {
	text := strings.ReplaceAll(string(data), `\n`, "\n")
	var blocks []*pem.Block
	for _, match := range blockPattern().FindAllStringSubmatch(text, -1) {
		content, err := base64.StdEncoding.DecodeString(strings.Join(strings.Fields(match[4]), ""))
		if err != nil || len(content) == 0 {
			continue
		}
		block := &pem.Block{Type: match[1], Bytes: content}
		if match[2] != "" {
			block.Headers = map[string]string{"Proc-Type": match[2], "DEK-Info": match[3]}
		}
		blocks = append(blocks, block)
	}
	return blocks
}

// JoinBlocks writes PEM.
func JoinBlocks(blocks ...*pem.Block) []byte {
	var text []byte
	for _, block := range blocks {
		text = append(text, pem.EncodeToMemory(block)...)
	}
	return text
}

// ToPEM writes one block.
func ToPEM(kind string, der []byte) []byte { return JoinBlocks(&pem.Block{Type: kind, Bytes: der}) }

// IsKeyBlock says whether a block holds a private key.
func IsKeyBlock(block *pem.Block) bool { return strings.HasSuffix(block.Type, "PRIVATE KEY") }

// unwrap returns the content of the first block whose type ends in kind, or data itself if that is no PEM.
func unwrap(data []byte, kind string) (der []byte, encoding string) {
	if !IsPEM(data) {
		return data, "der"
	}
	for _, block := range Blocks(data) {
		if strings.HasSuffix(block.Type, kind) {
			return block.Bytes, "pem"
		}
	}
	return nil, "pem"
}
