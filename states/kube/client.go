package kube

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd/api/latest"
)

// requestLimit bounds one request, with its credential plugin and the waits that a busy server asks for.
const requestLimit = time.Minute

// NewClient returns a client that speaks JSON. Build a request with it, and pass that to Send:
//
//	kube.Send(ctx, client.Get().AbsPath("/api/v1/nodes"), &reply)
func NewClient(config *rest.Config) (*rest.RESTClient, error) {
	config = rest.CopyConfig(config)
	config.UserAgent = "formula"
	config.WarningHandler = rest.NoWarnings{}
	config.QPS = -1 // the server's own limits are enough
	config.NegotiatedSerializer = runtime.NewSimpleNegotiatedSerializer(
		runtime.SerializerInfo{MediaType: runtime.ContentTypeJSON, Serializer: latest.Codec})
	transport, err := rest.TransportFor(config)
	if err != nil {
		return nil, err
	}
	// The transport adds the token to every request, so a redirect would hand it to another host.
	stay := func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	return rest.UnversionedRESTClientForConfigAndClient(config, &http.Client{Transport: transport, CheckRedirect: stay})
}

// Send makes a request, and reads the JSON answer into reply. A server that says when to ask again is asked again.
// A refusal is a *Refusal, in the server's own words.
func Send(ctx context.Context, request *rest.Request, reply any) error {
	ctx, cancel := context.WithTimeoutCause(ctx, requestLimit, fmt.Errorf("no answer in %v", requestLimit))
	defer cancel()
	// client-go waits for a credential plugin whatever the context says.
	answered := make(chan rest.Result, 1)
	go func() { answered <- request.Do(ctx) }()
	select {
	case result := <-answered:
		return decode(result, reply)
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// Refusal is an answer of the server that is no success.
type Refusal struct {
	Code    int // of HTTP
	Message string
	Details struct {
		Causes []struct{ Field, Message string } // of an object that is not valid
	}
}

func (r *Refusal) Error() string { return r.Message }

func decode(result rest.Result, reply any) error {
	body, err := result.Raw()
	if err != nil {
		refusal := &Refusal{}
		if json.Unmarshal(body, refusal) != nil || refusal.Message == "" {
			refusal.Message = err.Error()
		}
		result.StatusCode(&refusal.Code)
		if status, ok := errors.AsType[*apierrors.StatusError](err); ok && refusal.Code == 0 {
			refusal.Code = int(status.ErrStatus.Code) // where the answer is not JSON, only the error has it
		}
		if refusal.Code < http.StatusMultipleChoices { // the server did not refuse; the exchange broke
			return err
		}
		return refusal
	}
	if err := json.Unmarshal(body, reply); err != nil {
		return fmt.Errorf("the answer is not an API server's: %w", err)
	}
	return nil
}
