package manifest

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"slices"
	"strings"
	"sync"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"

	"formula/states/host"
	"formula/states/kube"
)

// oldestServer is the first release that validates fields strictly. Far older ones would store what a dry run sends.
const oldestServer = 25

// server is an API server. It is asked each question once, however many suites render the same object.
type server struct {
	client  *rest.RESTClient
	release int
	answers sync.Map // question -> func() (any, error)
}

// resource is where the server keeps a kind.
type resource struct {
	Name, Kind string
	Namespaced bool
}

func connect(ctx context.Context, kubeconfig string) (*server, error) {
	config, err := kube.Kubeconfig{Paths: kubeconfig}.Load(host.New(os.Environ()))
	if err != nil {
		return nil, err
	}
	s := &server{}
	s.client, err = kube.NewClient(config)
	if err != nil {
		return nil, err
	}
	var version struct{ GitVersion string }
	if err := kube.Send(ctx, s.client.Get().AbsPath("/version"), &version); err != nil {
		return nil, err
	}
	s.release, err = minorOf(version.GitVersion)
	if err == nil && s.release < oldestServer {
		err = fmt.Errorf("the server is %s, and a strict dry run needs 1.%d", version.GitVersion, oldestServer)
	}
	return s, err
}

func askOnce[Answer any](s *server, question string, ask func() (Answer, error)) (Answer, error) {
	once, _ := s.answers.LoadOrStore(question, sync.OnceValues(ask))
	return once.(func() (Answer, error))()
}

var validAPIVersion = lazyRegexp(`^([a-z0-9][a-z0-9.-]*/)?[a-z0-9]+$`)

func apiPath(apiVersion string) string {
	if strings.Contains(apiVersion, "/") {
		return "/apis/" + apiVersion
	}
	return "/api/" + apiVersion
}

func (s *server) resourceOf(ctx context.Context, o *object) (_ resource, served bool, err error) {
	if !validAPIVersion().MatchString(o.APIVersion) {
		return resource{}, false, nil
	}
	resources, err := askOnce(s, o.APIVersion, func() ([]resource, error) {
		var list struct{ Resources []resource }
		err := kube.Send(ctx, s.client.Get().AbsPath(apiPath(o.APIVersion)), &list)
		if statusOf(err) == http.StatusNotFound {
			return nil, nil
		}
		return list.Resources, err
	})
	for _, r := range resources {
		if r.Kind == o.Kind && !strings.Contains(r.Name, "/") { // which is a subresource
			return r, true, nil
		}
	}
	return resource{}, false, err
}

func statusOf(err error) int {
	if refusal, ok := errors.AsType[*kube.Refusal](err); ok {
		return refusal.Code
	}
	return 0
}

// dryRun returns the server's objections to an object.
func (s *server) dryRun(ctx context.Context, o *object, r resource, rendered inventory) ([]Finding, error) {
	namespace := ""
	if r.Namespaced {
		namespace = o.namespace()
	}
	for _, field := range []string{"metadata.name", "metadata.namespace"} {
		if faults := rest.IsValidPathSegmentName(o.text(field)); len(faults) > 0 {
			return []Finding{o.finding(Refused, field, field+" "+faults[0])}, nil
		}
	}
	err := s.apply(ctx, o, r, namespace)
	if statusOf(err) == http.StatusNotFound && r.Namespaced {
		if !rendered.has("Namespace", namespace) {
			return []Finding{o.finding(Refused, "metadata.namespace", err.Error())}, nil
		}
		namespace = "default" // the server validates an object only in a namespace that exists
		err = s.create(ctx, o, r, namespace)
	}
	refusal, refused := errors.AsType[*kube.Refusal](err)
	switch {
	case refused && o.secret && refusal.Code >= http.StatusInternalServerError && !isVerdict(refusal):
		return nil, fmt.Errorf("it failed with status %d, in words that may quote secrets", refusal.Code)
	case !refused || !isVerdict(refusal):
		return nil, err
	case refusal.Code == http.StatusConflict:
		return nil, nil
	case lacksRendered(refusal, o, rendered):
		return s.validatePod(ctx, o, namespace), nil
	}
	return objections(o, refusal), nil
}

// validatePod is for a pod that the server turned away before validating it, for want of its service account or
// priority class. As a PodTemplate it needs neither. A user who may not create those gets no findings.
func (s *server) validatePod(ctx context.Context, pod *object, namespace string) []Finding {
	templates := resource{Name: "podtemplates", Namespaced: true}
	refusal, refused := errors.AsType[*kube.Refusal](s.create(ctx, pod.asPodTemplate(), templates, namespace))
	if !refused || refusal.Code != http.StatusUnprocessableEntity {
		return nil
	}
	ofPod := *refusal // other suites share the answer
	ofPod.Details.Causes = slices.Clone(refusal.Details.Causes)
	for i, cause := range ofPod.Details.Causes {
		ofPod.Details.Causes[i].Field = strings.TrimPrefix(cause.Field, "template.")
	}
	return objections(pod, &ofPod)
}

// apply creates an object, or changes the one that is there, as kubectl apply does.
func (s *server) apply(ctx context.Context, o *object, r resource, namespace string) error {
	if o.name() == "" {
		return s.create(ctx, o, r, namespace)
	}
	existing := func(request *rest.Request) *rest.Request { return address(request, o, r, namespace).Name(o.name()) }
	_, err := askOnce(s, existing(s.client.Get()).URL().String(), func() (struct{}, error) {
		return struct{}{}, kube.Send(ctx, existing(s.client.Get()), &struct{}{})
	})
	if statusOf(err) == http.StatusNotFound {
		return s.create(ctx, o, r, namespace)
	}
	if err != nil {
		return err
	}
	return s.try(ctx, existing(s.client.Patch(types.ApplyYAMLPatchType)).Param("force", "true"), o, namespace)
}

func (s *server) create(ctx context.Context, o *object, r resource, namespace string) error {
	request := s.client.Post().SetHeader("Content-Type", "application/json")
	return s.try(ctx, address(request, o, r, namespace), o, namespace)
}

func address(request *rest.Request, o *object, r resource, namespace string) *rest.Request {
	return request.AbsPath(apiPath(o.APIVersion)).NamespaceIfScoped(namespace, r.Namespaced).Resource(r.Name)
}

// try is the one place that sends an object, and always as a dry run.
func (s *server) try(ctx context.Context, request *rest.Request, o *object, namespace string) error {
	body, err := o.body(namespace)
	if err != nil {
		return err
	}
	request.Param("dryRun", "All").Param("fieldValidation", "Strict").Param("fieldManager", "formula").Body(body)
	_, err = askOnce(s, request.URL().String()+" "+string(body), func() (struct{}, error) {
		return struct{}{}, kube.Send(ctx, request, &struct{}{})
	})
	return err
}
