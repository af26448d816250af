package mysql

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"strings"

	driver "github.com/go-sql-driver/mysql"

	"formula/states"
)

// tlsOptions are those of an option file. All but the mode are paths.
type tlsOptions struct{ mode, authority, certificate, key string }

func tlsOptionsOf(options map[string]string) tlsOptions {
	o := tlsOptions{strings.ToUpper(options["ssl-mode"]), options["ssl-ca"], options["ssl-cert"], options["ssl-key"]}
	switch {
	case o.mode != "":
	case o.authority != "":
		o.mode = "VERIFY_IDENTITY"
	case o.certificate != "":
		o.mode = "REQUIRED"
	default:
		o.mode = "PREFERRED"
	}
	return o
}

// configure gives each mode the meaning that it has for the mysql client.
func (o tlsOptions) configure(env *states.Env, config *driver.Config) error {
	settings := &tls.Config{InsecureSkipVerify: true}
	switch o.mode {
	case "DISABLED":
		return nil
	case "PREFERRED":
		config.AllowFallbackToPlaintext = true
	case "REQUIRED":
	case "VERIFY_CA": // for the certificates that servers make for themselves, which name no host
		settings.VerifyConnection = func(state tls.ConnectionState) error {
			return verifyChain(state.PeerCertificates, settings.RootCAs)
		}
	case "VERIFY_IDENTITY":
		settings.InsecureSkipVerify = false
	default:
		return fmt.Errorf("the option file has the unknown ssl-mode '%s'", o.mode)
	}
	config.TLS = settings
	if o.authority != "" {
		authorities, err := env.Host.ReadFile(o.authority)
		if err != nil {
			return err
		}
		settings.RootCAs = x509.NewCertPool()
		if !settings.RootCAs.AppendCertsFromPEM(authorities) {
			return fmt.Errorf("%s holds no certificate", o.authority)
		}
	}
	if o.certificate == "" {
		return nil
	}
	certificate, certificateErr := env.Host.ReadFile(o.certificate)
	key, keyErr := env.Host.ReadFile(cmp.Or(o.key, o.certificate))
	pair, pairErr := tls.X509KeyPair(certificate, key)
	settings.Certificates = []tls.Certificate{pair}
	return cmp.Or(certificateErr, keyErr, pairErr)
}

func verifyChain(chain []*x509.Certificate, roots *x509.CertPool) error {
	intermediates := x509.NewCertPool()
	for _, certificate := range chain[1:] {
		intermediates.AddCert(certificate)
	}
	_, err := chain[0].Verify(x509.VerifyOptions{Roots: roots, Intermediates: intermediates})
	return err
}
