// Package k8s manages Kubernetes node labels.
package k8s
