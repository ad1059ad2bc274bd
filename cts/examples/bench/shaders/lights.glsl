// Clustered forward shading: each cell of the screen has a list of 2 to 9 lights.
layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 color;

void main() {
    vec3 albedo = texture(picture, uv / 4).rgb;
    vec3 normal = normalize(texture(picture, uv / 3).xyz + vec3(-0.5, -0.5, 1));
    vec3 position = vec3(uv, 0), view = normalize(vec3(0.5, 0.5, 1) - position), sum = vec3(0);
    uint list = 16 * (uint(gl_FragCoord.x) / 32 + uint(gl_FragCoord.y) / 32 * 64), count = 2 + words[list] % 8;
    for (uint entry = 1; entry <= count; entry++) {
        uint light = 2 * (words[list + entry] % 128);
        vec3 toward = vectors[light].xyz - position, direction = normalize(toward), halfway = normalize(direction + view);
        float alignment = max(dot(normal, halfway), 0), lobe = 1 - 0.9 * alignment * alignment;
        float fresnel = 0.04 + 0.96 * pow(max(1 - dot(halfway, view), 1e-6), 5);
        vec3 incoming = vectors[light + 1].rgb * max(dot(normal, direction), 0) / (1 + 4 * dot(toward, toward));
        sum += incoming * (albedo + 0.03 * fresnel / (lobe * lobe));
    }
    color = vec4(sqrt(sum / (1 + sum)), 1);
}
