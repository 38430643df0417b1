package controlplane

import (
	"net"
	"os"
	"strconv"
	"sync/atomic"
)

var portsGiven atomic.Int64

// FreePort returns one for another process to listen on. It is below those that the system hands out, and in a range
// that depends on this process, so that nothing takes it meanwhile.
func FreePort() string {
	const lowest, ranges, size = 10_000, 37, 600
	for {
		port := strconv.Itoa(lowest + os.Getpid()%ranges*size + int(portsGiven.Add(1)%size))
		if listener, err := net.Listen("tcp", "127.0.0.1:"+port); err == nil && listener.Close() == nil {
			return port
		}
	}
}
