package manifest

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// lifetime is when an API version of some kinds was deprecated and removed, in minor versions of Kubernetes 1.
type lifetime struct {
	apiVersion          string
	kinds               string // separated by spaces; "" for all of the version's others
	deprecated, removed int    // removed is 0 where none is planned
	replacement         string
	since               int // the first release that has the replacement
}

// lifetimes come from Kubernetes' "Deprecated API Migration Guide", and from the life cycles that k8s.io/api v0.37
// declares. The first row that fits counts.
var lifetimes = []lifetime{
	{"extensions/v1beta1", "DaemonSet Deployment ReplicaSet", 8, 16, "apps/v1", 9},
	{"extensions/v1beta1", "NetworkPolicy", 9, 16, "networking.k8s.io/v1", 8},
	{"extensions/v1beta1", "PodSecurityPolicy", 11, 16, "policy/v1beta1, or from 1.25 on Pod Security Admission", 10},
	{"extensions/v1beta1", "Ingress", 14, 22, "networking.k8s.io/v1", 19},
	{"apps/v1beta1", "", 8, 16, "apps/v1", 9},
	{"apps/v1beta2", "", 9, 16, "apps/v1", 9},
	{"batch/v2alpha1", "", 21, 21, "batch/v1", 21},

	{"admissionregistration.k8s.io/v1beta1", "MutatingWebhookConfiguration ValidatingWebhookConfiguration",
		16, 22, "admissionregistration.k8s.io/v1", 16},
	{"apiextensions.k8s.io/v1beta1", "", 16, 22, "apiextensions.k8s.io/v1", 16},
	{"apiregistration.k8s.io/v1beta1", "", 19, 22, "apiregistration.k8s.io/v1", 10},
	{"authentication.k8s.io/v1beta1", "TokenReview", 19, 22, "authentication.k8s.io/v1", 6},
	{"authorization.k8s.io/v1beta1", "", 19, 22, "authorization.k8s.io/v1", 6},
	{"certificates.k8s.io/v1beta1", "CertificateSigningRequest", 19, 22, "certificates.k8s.io/v1", 19},
	{"coordination.k8s.io/v1beta1", "Lease", 19, 22, "coordination.k8s.io/v1", 14},
	{"networking.k8s.io/v1beta1", "Ingress IngressClass", 19, 22, "networking.k8s.io/v1", 19},
	{"rbac.authorization.k8s.io/v1alpha1", "", 17, 22, "rbac.authorization.k8s.io/v1", 8},
	{"rbac.authorization.k8s.io/v1beta1", "", 17, 22, "rbac.authorization.k8s.io/v1", 8},
	{"scheduling.k8s.io/v1beta1", "PriorityClass", 14, 22, "scheduling.k8s.io/v1", 14},
	{"storage.k8s.io/v1beta1", "CSIDriver StorageClass VolumeAttachment", 19, 22, "storage.k8s.io/v1", 18},
	{"storage.k8s.io/v1beta1", "CSINode", 17, 22, "storage.k8s.io/v1", 17},
	{"storage.k8s.io/v1alpha1", "VolumeAttachment CSIStorageCapacity", 21, 24, "storage.k8s.io/v1", 0},

	{"autoscaling/v2beta1", "", 22, 25, "autoscaling/v2", 23},
	{"batch/v1beta1", "", 21, 25, "batch/v1", 21},
	{"discovery.k8s.io/v1beta1", "", 21, 25, "discovery.k8s.io/v1", 21},
	{"events.k8s.io/v1beta1", "", 22, 25, "events.k8s.io/v1", 19},
	{"node.k8s.io/v1beta1", "", 22, 25, "node.k8s.io/v1", 20},
	{"policy/v1beta1", "PodDisruptionBudget", 21, 25, "policy/v1", 21},
	{"policy/v1beta1", "PodSecurityPolicy", 21, 25, "Pod Security Admission", 23},
	{"autoscaling/v2beta2", "", 23, 26, "autoscaling/v2", 23},
	{"flowcontrol.apiserver.k8s.io/v1beta1", "", 23, 26, "flowcontrol.apiserver.k8s.io/v1", 29},
	{"storage.k8s.io/v1beta1", "CSIStorageCapacity", 24, 27, "storage.k8s.io/v1", 24},
	{"flowcontrol.apiserver.k8s.io/v1beta2", "", 26, 29, "flowcontrol.apiserver.k8s.io/v1", 29},
	{"flowcontrol.apiserver.k8s.io/v1beta3", "", 29, 32, "flowcontrol.apiserver.k8s.io/v1", 29},

	{"admissionregistration.k8s.io/v1alpha1", "ValidatingAdmissionPolicy ValidatingAdmissionPolicyBinding",
		29, 32, "admissionregistration.k8s.io/v1", 30},
	{"admissionregistration.k8s.io/v1beta1", "ValidatingAdmissionPolicy ValidatingAdmissionPolicyBinding",
		31, 34, "admissionregistration.k8s.io/v1", 30},
	{"storage.k8s.io/v1alpha1", "VolumeAttributesClass", 32, 35, "storage.k8s.io/v1", 34},
	{"networking.k8s.io/v1beta1", "IPAddress ServiceCIDR", 34, 37, "networking.k8s.io/v1", 33},
	{"storage.k8s.io/v1beta1", "VolumeAttributesClass", 34, 37, "storage.k8s.io/v1", 34},
	{"resource.k8s.io/v1beta1", "", 35, 38, "resource.k8s.io/v1", 34},
	{"resource.k8s.io/v1beta2", "DeviceClass ResourceClaim ResourceClaimTemplate ResourceSlice",
		36, 39, "resource.k8s.io/v1", 34},
	{"admissionregistration.k8s.io/v1beta1", "MutatingAdmissionPolicy MutatingAdmissionPolicyBinding",
		37, 40, "admissionregistration.k8s.io/v1", 36},
	{"v1", "Endpoints", 33, 0, "discovery.k8s.io/v1 EndpointSlice", 21},
}

// age has one finding if an object's API version is deprecated or gone in a release, and else none.
func age(o *object, release int) []Finding {
	index := slices.IndexFunc(lifetimes, func(l lifetime) bool {
		return l.apiVersion == o.APIVersion && (l.kinds == "" || slices.Contains(strings.Fields(l.kinds), o.Kind))
	})
	if index < 0 || release < lifetimes[index].deprecated {
		return nil
	}
	l := lifetimes[index]
	advice := "; use " + l.replacement
	if l.since > release {
		advice += fmt.Sprintf(" from 1.%d on", l.since)
	}
	if l.removed != 0 && release >= l.removed {
		message := fmt.Sprintf("%s is gone since Kubernetes 1.%d", o.APIVersion, l.removed)
		return []Finding{o.finding(Removed, "apiVersion", message+advice)}
	}
	message := fmt.Sprintf("%s is deprecated since Kubernetes 1.%d", o.APIVersion, l.deprecated)
	if l.removed != 0 {
		message += fmt.Sprintf(", and goes in 1.%d", l.removed)
	}
	return []Finding{o.finding(Deprecated, "apiVersion", message+advice)}
}

var versionPattern = lazyRegexp(`^v?1\.([1-9]\d{0,2})([.+-].*)?$`)

// minorOf gives 34 for 1.34, and for v1.34.3+k3s1.
func minorOf(version string) (int, error) {
	parts := versionPattern().FindStringSubmatch(version)
	if parts == nil {
		return 0, fmt.Errorf("'%s' is not a version of Kubernetes, such as 1.34", version)
	}
	return strconv.Atoi(parts[1])
}
