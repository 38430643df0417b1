package controlplane

import (
	"bytes"
	"encoding/json"
	"net/http"
	"os"
	"path/filepath"
)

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
