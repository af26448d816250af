package cli

import (
	"github.com/spf13/cobra"

	"formula/formula/internal/engine/manifest"
)

// addKubeFlags adds the flags that have the Kubernetes objects in rendered files checked.
func addKubeFlags(command *cobra.Command, o *manifest.Options) {
	command.Flags().StringVar(&o.Version, "kube-version", "",
		"report the API versions in manifests that Kubernetes `1.N` has dropped or deprecated")
	command.Flags().StringVar(&o.Kubeconfig, "kubeconfig", "",
		"try manifests on the API server that `FILE` names, by a dry run that stores nothing")
}
