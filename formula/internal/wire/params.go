package wire

import (
	"context"

	"formula/jinja/bind"
	"formula/jinja/value"
)

// CodeBadParams is the code of a request whose parameters do not fit.
const CodeBadParams = "bad_params"

// WithParams binds a request's parameters to struct P.
func WithParams[P any](handle func(params *P) (any, error)) Handler {
	return func(_ context.Context, params *value.Dict) (any, error) {
		bound, err := bind.Into[P](value.Args{Keywords: params})
		if err != nil {
			return nil, &Error{Code: CodeBadParams, Message: err.Error()}
		}
		return handle(bound)
	}
}
