// A zoom blur, colour fringes, a vignette and a tone curve.
layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 color;

void main() {
    vec2 outward = uv - 0.5;
    vec3 light = vec3(texture(picture, uv + outward * 0.004).r, 0, texture(picture, uv - outward * 0.004).b);
    for (int tap = 0; tap < 8; tap++) light += texture(picture, uv - outward * 0.003 * tap).rgb / 4;
    light *= smoothstep(0, 1, 1 - dot(outward, outward));
    color = vec4(pow(light / (1 + light), vec3(1 / 2.2)), 1);
}
