package main

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"strings"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// admitter returns what to store, or why not. object is nil for a deletion, and old for a create.
type admitter func(ctx context.Context, resource string, object, old []byte) ([]byte, error)

// api is a server that is not Kubernetes. It holds objects at /RESOURCE/NAME.
type api struct {
	admit   admitter
	writing sync.Mutex // readers don't take it, as admission reads
	objects sync.Map   // JSON, by path
}

func (a *api) handler() http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /{resource}", a.list)
	mux.HandleFunc("GET /{resource}/{name}", a.get)
	mux.HandleFunc("PUT /{resource}/{name}", a.write)
	mux.HandleFunc("DELETE /{resource}/{name}", a.write)
	return mux
}

func (a *api) stored(r *http.Request) []byte {
	value, _ := a.objects.Load(r.URL.Path)
	object, _ := value.([]byte)
	return object
}

func (a *api) list(w http.ResponseWriter, r *http.Request) {
	objects := []json.RawMessage{}
	for path, object := range a.objects.Range {
		if strings.HasPrefix(path.(string), r.URL.Path+"/") {
			objects = append(objects, object.([]byte))
		}
	}
	reply(w, objects)
}

func (a *api) get(w http.ResponseWriter, r *http.Request) {
	if object := a.stored(r); object != nil {
		reply(w, json.RawMessage(object))
	} else {
		http.NotFound(w, r)
	}
}

func (a *api) write(w http.ResponseWriter, r *http.Request) {
	object, err := readObject(w, r)
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	a.writing.Lock()
	defer a.writing.Unlock()
	old := a.stored(r)
	if object == nil && old == nil {
		http.NotFound(w, r)
		return
	}
	object, err = a.admit(r.Context(), r.PathValue("resource"), object, old)
	switch {
	case err != nil:
		http.Error(w, err.Error(), http.StatusUnprocessableEntity)
	case object == nil:
		a.objects.Delete(r.URL.Path)
		reply(w, json.RawMessage(old))
	default:
		a.objects.Store(r.URL.Path, object)
		reply(w, json.RawMessage(object))
	}
}

func readObject(w http.ResponseWriter, r *http.Request) ([]byte, error) {
	if r.Method == http.MethodDelete {
		return nil, nil
	}
	var meta metav1.PartialObjectMetadata
	object, err := io.ReadAll(http.MaxBytesReader(w, r.Body, 1<<20))
	if err == nil {
		err = json.Unmarshal(object, &meta)
	}
	if err == nil && r.URL.Path != "/"+strings.ToLower(meta.Kind)+"s/"+meta.Name {
		err = errors.New("the object's kind and name must be those of the path")
	}
	return object, err
}

func reply[T any](w http.ResponseWriter, value T) {
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(value) // it fails only if the client has gone
}
