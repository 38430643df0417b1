package serve

import (
	"encoding/json"
	"errors"
	"io"
	"net/http"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/webhook/conversion"
)

// Converters are for the kinds that don't have controller-runtime's methods ConvertTo and ConvertFrom.
type Converters map[schema.GroupKind]func(*runtime.Scheme) (conversion.Converter, error)

// Routes returns those that every oracle has:
//   - /convert is controller-runtime's conversion webhook, in which a panic fails the review.
//   - /typed returns an object as a client writes it that has read it into its version's Go type.
func Routes(types runtime.SchemeBuilder, converters Converters) (*http.ServeMux, error) {
	scheme, registry := runtime.NewScheme(), conversion.NewRegistry()
	if err := types.AddToScheme(scheme); err != nil {
		return nil, err
	}
	for kind, newConverter := range converters {
		converter, err := newConverter(scheme)
		if err := errors.Join(err, registry.RegisterConverter(kind, converter)); err != nil {
			return nil, err
		}
	}
	mux := http.NewServeMux()
	mux.Handle("POST /convert", conversion.NewWebhookHandler(scheme, registry))
	mux.Handle("POST /typed", typed(conversion.NewDecoder(scheme)))
	return mux, nil
}

func typed(decoder *conversion.Decoder) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		var object runtime.Object
		text, err := io.ReadAll(r.Body)
		if err == nil {
			object, _, err = decoder.Decode(text)
		}
		if err == nil {
			err = json.NewEncoder(w).Encode(object)
		}
		if err != nil {
			http.Error(w, err.Error(), http.StatusUnprocessableEntity)
		}
	}
}
