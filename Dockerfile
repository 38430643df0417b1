FROM --platform=$BUILDPLATFORM golang:1.26 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG TARGETARCH
RUN CGO_ENABLED=0 GOOS=linux GOARCH=$TARGETARCH go build -trimpath -ldflags="-s -w" -o /webhook ./cmd/webhook

# Ferry calls only the API server, whose CA its service account brings, and writes no file.
FROM scratch
COPY --from=build /webhook /webhook
USER 65532:65532
EXPOSE 9443 9080
ENTRYPOINT ["/webhook"]
