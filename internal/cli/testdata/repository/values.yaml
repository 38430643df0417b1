replicas:   2
