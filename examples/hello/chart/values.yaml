# What the Greeting says.
message: Hello

# The number of web servers.
replicas: 1

image: nginx:1.28-alpine
