"""Draw all the dots in one call, with OpenGL 2.0 alone, as PsychoPy itself requires."""

import numpy as np
from psychopy.visual import shaders
from pyglet import gl

from rdm_task.common.errors import UserError

_VERTEX = """
uniform vec2 half_screen_px;
uniform float px_per_deg;
varying vec2 centre_px;
void main() {
    vec2 place_px = gl_Vertex.xy * px_per_deg;
    centre_px = half_screen_px + place_px;
    gl_Position = vec4(place_px / half_screen_px, 0.0, 1.0);
}
"""

# Each pixel is shaded by its distance from the dot's exact centre. Motion between pixels is thus
# smooth, and does not depend on how a driver treats GL_POINT_SMOOTH.
_FRAGMENT = """
uniform vec3 colour;
uniform float radius_px;
varying vec2 centre_px;
void main() {
    float cover = radius_px + 0.5 - distance(gl_FragCoord.xy, centre_px);
    gl_FragColor = vec4(colour, clamp(cover, 0.0, 1.0));
}
"""


class DotRenderer:
    def __init__(
        self, size_px: tuple[int, int], px_per_deg: float, dot_deg: float, rgb: tuple[int, ...]
    ) -> None:
        diameter_px = dot_deg * px_per_deg
        self._point_px = float(np.ceil(diameter_px + 1))
        sizes = (gl.GLfloat * 2)()
        gl.glGetFloatv(gl.GL_ALIASED_POINT_SIZE_RANGE, sizes)
        if self._point_px > sizes[1]:
            raise UserError(
                f"This graphics card cannot draw dots of {diameter_px:.0f} pixels. Lower size_deg."
            )
        self._program = shaders.compileProgram(_VERTEX, _FRAGMENT)
        gl.glUseProgram(self._program)
        gl.glUniform2f(self._uniform(b"half_screen_px"), size_px[0] / 2, size_px[1] / 2)
        gl.glUniform1f(self._uniform(b"px_per_deg"), px_per_deg)
        gl.glUniform1f(self._uniform(b"radius_px"), diameter_px / 2)
        gl.glUniform3f(self._uniform(b"colour"), *(part / 255 for part in rgb))
        gl.glUseProgram(0)

    def draw(self, dots_deg: np.ndarray) -> None:
        vertices = np.ascontiguousarray(dots_deg.T, dtype=np.float32)
        gl.glUseProgram(self._program)
        gl.glEnable(gl.GL_BLEND)
        gl.glDisable(gl.GL_POINT_SMOOTH)
        gl.glPointSize(self._point_px)
        gl.glEnableClientState(gl.GL_VERTEX_ARRAY)
        gl.glVertexPointer(2, gl.GL_FLOAT, 0, vertices.ctypes.data)
        gl.glDrawArrays(gl.GL_POINTS, 0, len(vertices))
        gl.glDisableClientState(gl.GL_VERTEX_ARRAY)
        gl.glUseProgram(0)

    def _uniform(self, name: bytes) -> int:
        return int(gl.glGetUniformLocation(self._program, name))
