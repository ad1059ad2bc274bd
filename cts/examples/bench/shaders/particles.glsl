// Eight steps of particles in a swirling wind, with drag and a floor that pushes back.
layout(local_size_x = 64) in;
const float STEP = 0.02;

void main() {
    uint record = gl_GlobalInvocationID.x * 2;
    vec3 position = vectors[record].xyz, velocity = vectors[record + 1].xyz - 0.5;
    for (int round = 0; round < 8; round++) {
        vec3 relative = cos(position.yzx * 3) - velocity;
        vec3 force = relative * length(relative) - vec3(0, 9.8, 0);
        if (position.y < 0.2) force.y += 200 * (0.2 - position.y);
        velocity += force * STEP;
        position += velocity * STEP;
    }
    vector_results[record] = vec4(position, 1);
    vector_results[record + 1] = vec4(velocity, 0);
}
