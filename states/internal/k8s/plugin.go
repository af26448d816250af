package k8s

import (
	"encoding/json"
	"fmt"
	"os"
	"strings"

	"formula/states"
	"formula/states/host"
)

// plugin is a program that prints credentials, as the clouds' kubeconfigs use.
type plugin struct {
	APIVersion         string `yaml:"apiVersion"`
	Command            string
	Args               []string
	Env                []struct{ Name, Value string }
	ProvideClusterInfo bool `yaml:"provideClusterInfo"`
}

func (s *server) runPlugin(env *states.Env, user entry) error {
	p := user.User.Exec
	request, err := s.pluginRequest(p)
	if err != nil {
		return err
	}
	command := host.Command{Argv: append([]string{p.Command}, p.Args...), Timeout: requestTimeout}
	if strings.Contains(p.Command, "/") {
		command.Argv[0] = user.path(p.Command)
	}
	for _, variable := range p.Env {
		command.Env = append(command.Env, variable.Name+"="+variable.Value)
	}
	command.Env = append(command.Env, "KUBERNETES_EXEC_INFO="+string(request))
	exit, err := env.Host.Ask(env.Context, command)
	if err == nil {
		err = host.Exit{Code: exit.Code, Stderr: exit.Stderr}.Err(p.Command) // stdout may hold a secret
	}
	var reply struct {
		Status struct{ Token, ClientCertificateData, ClientKeyData string }
	}
	if err == nil {
		err = json.Unmarshal([]byte(exit.Stdout), &reply)
	}
	if err != nil {
		return fmt.Errorf("the kubeconfig's credential plugin failed: %w", err)
	}
	s.BearerToken, s.TLS.CertData, s.TLS.KeyData = reply.Status.Token, []byte(reply.Status.ClientCertificateData), []byte(reply.Status.ClientKeyData)
	return nil
}

func (s *server) pluginRequest(p *plugin) (_ []byte, err error) {
	spec := map[string]any{"interactive": false}
	if p.ProvideClusterInfo {
		authority := s.TLS.CAData
		if len(authority) == 0 && s.TLS.CAFile != "" {
			if authority, err = os.ReadFile(s.TLS.CAFile); err != nil {
				return nil, err
			}
		}
		spec["cluster"] = map[string]any{
			"server": s.url, "tls-server-name": s.TLS.ServerName, "insecure-skip-tls-verify": s.TLS.Insecure, "certificate-authority-data": authority,
		}
	}
	return json.Marshal(map[string]any{"apiVersion": p.APIVersion, "kind": "ExecCredential", "spec": spec})
}
