package controlplane

import (
	"bytes"
	"encoding/json"
	"net/http"
	"os"
	"path/filepath"
)

// ExpireFirstRevision compacts etcd just enough that a continue token of revision 1 has expired.
func (c *ControlPlane) ExpireFirstRevision() error {
	address, err := os.ReadFile(filepath.Join(c.Dir, etcdURL))
	if err != nil {
		return err
	}
	// etcd refuses this if it is further on already, which is as good.
	response, err := http.Post(string(address)+"/v3/kv/compaction", "application/json",
		bytes.NewReader([]byte(`{"revision": 2}`)))
	if err != nil {
		return err
	}
	return response.Body.Close()
}

// Stored returns the values in etcd whose keys start with /registry/FOLDER/.
func (c *ControlPlane) Stored(folder string) (values [][]byte, err error) {
	address, err := os.ReadFile(filepath.Join(c.Dir, etcdURL))
	if err != nil {
		return nil, err
	}
	request, _ := json.Marshal(map[string][]byte{ // bytes always encode
		"key":       []byte("/registry/" + folder + "/"),
		"range_end": []byte("/registry/" + folder + "0"),
	})
	response, err := http.Post(string(address)+"/v3/kv/range", "application/json", bytes.NewReader(request))
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	var found struct{ KVs []struct{ Value []byte } }
	err = json.NewDecoder(response.Body).Decode(&found)
	for _, kv := range found.KVs {
		values = append(values, kv.Value)
	}
	return values, err
}
