/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Draws two simulations as three panels over one time axis. */

#include "policy-text.h"
#include "simulation.h"

#include <cairo-svg.h>
#include <math.h>

#define WIDTH 880
#define LEFT 72
#define RIGHT (WIDTH - 28)
#define TOP 128
#define PANEL_HEIGHT 116
#define PANEL_PITCH 156
#define HEIGHT (TOP + N_PANELS * PANEL_PITCH + 4)
#define PNG_SCALE 2
#define MAX_POINTS 180

#define INK 0x241f31
#define MUTED 0x5e5c64
#define GRID 0xdeddda
#define TROUBLE 0xc01c28

/* Blue and orange differ for every kind of colour vision. */
static const guint32 colors[N_SIMULATIONS] = { 0x1c71d8, 0xffa348 };

typedef enum
{
  PANEL_ANSWERED,
  PANEL_LATENCY, /* on a scale of powers of ten */
  PANEL_LOAD,
  N_PANELS,
} PanelKind;

static const char *const titles[N_PANELS] = { "Requests answered",
                                              "Time to an outcome, 99th percentile",
                                              "Calls a second that reach the service" };

typedef struct
{
  double top;
  double least, most, step;
  double values[N_SIMULATIONS][MAX_POINTS]; /* NaN where nothing arrived */
} Panel;

typedef struct
{
  cairo_t *cr;
  const Scenario *scenario;
  const Simulation *simulations;
  guint n_points;
  double times[MAX_POINTS];
  Panel panels[N_PANELS];
} Plot;

/* The least of 1, 2, 5, 10, 20 and so on that is not below @least. */
static double
round_up (double least)
{
  double power = pow (10, floor (log10 (least)));

  return power * (least <= power ? 1 : least <= 2 * power ? 2 : least <= 5 * power ? 5 : 10);
}

static void
sample (Plot *self, guint run)
{
  const Timeline *timeline = &self->simulations[run].timeline;
  guint merged = (timeline->n_slices + MAX_POINTS - 1) / MAX_POINTS;

  self->n_points = (timeline->n_slices + merged - 1) / merged;
  for (guint i = 0; i < self->n_points; i++)
    {
      guint first = i * merged, last = MIN (first + merged, timeline->n_slices);
      double start = (double) (first * timeline->width);
      double end = (double) MIN (last * timeline->width, self->scenario->duration);
      Slice sum = timeline_sum (timeline, first, last);
      double p99 = slice_get_quantile (&sum, 0.99);

      self->times[i] = (start + end) / 2;
      self->panels[PANEL_ANSWERED].values[run][i] =
          sum.requests > 0 ? 100.0 * (double) sum.endings[ENDING_ANSWERED] / (double) sum.requests
                           : NAN;
      self->panels[PANEL_LATENCY].values[run][i] = log10 (p99 < 1000 ? 1000 : p99);
      self->panels[PANEL_LOAD].values[run][i] =
          (double) sum.calls * G_TIME_SPAN_SECOND / (end - start);
    }
}

static void
choose_scale (Plot *self, PanelKind kind)
{
  Panel *panel = &self->panels[kind];
  double least = INFINITY, most = 0;

  for (guint run = 0; run < N_SIMULATIONS; run++)
    for (guint i = 0; i < self->n_points; i++)
      {
        least = fmin (least, panel->values[run][i]);
        most = fmax (most, panel->values[run][i]);
      }

  most = kind == PANEL_ANSWERED ? 100 : fmax (most, 0.001);
  panel->top = TOP + kind * PANEL_PITCH;
  panel->step = kind == PANEL_LATENCY ? 1 : round_up (most / 4);
  panel->least = kind == PANEL_LATENCY ? floor (least) : 0;
  panel->most = fmax (ceil (most / panel->step) * panel->step, panel->least + panel->step);
}

static double
get_x (const Plot *self, double time)
{
  return LEFT + (RIGHT - LEFT) * fmin (time / (double) self->scenario->duration, 1);
}

static double
get_y (const Panel *panel, double value)
{
  return panel->top + PANEL_HEIGHT * (panel->most - value) / (panel->most - panel->least);
}

static void
set_color (cairo_t *cr, guint32 rgb, double alpha)
{
  cairo_set_source_rgba (cr, (rgb >> 16) / 255.0, (rgb >> 8 & 0xff) / 255.0, (rgb & 0xff) / 255.0,
                         alpha);
}

static void
set_font (cairo_t *cr, double size, gboolean bold, guint32 rgb)
{
  cairo_select_font_face (cr, "sans-serif", CAIRO_FONT_SLANT_NORMAL,
                          bold ? CAIRO_FONT_WEIGHT_BOLD : CAIRO_FONT_WEIGHT_NORMAL);
  cairo_set_font_size (cr, size);
  set_color (cr, rgb, 1);
}

static double
measure_text (cairo_t *cr, const char *text)
{
  cairo_text_extents_t extents;

  cairo_text_extents (cr, text, &extents);

  return extents.x_advance;
}

/* @anchor is 0 to start at @x, and 1 to end there. */
static void
draw_text (cairo_t *cr, double x, double y, double anchor, const char *text)
{
  cairo_move_to (cr, x - anchor * measure_text (cr, text), y);
  cairo_show_text (cr, text);
  cairo_new_path (cr);
}

static void
draw_line (cairo_t *cr, double x1, double y1, double x2, double y2, guint32 rgb, double width)
{
  set_color (cr, rgb, 1);
  cairo_set_line_width (cr, width);
  cairo_move_to (cr, x1, y1);
  cairo_line_to (cr, x2, y2);
  cairo_stroke (cr);
}

/* The end of a path says most about it. */
static char *
shorten (cairo_t *cr, const char *text, double width)
{
  char *shown = g_strdup (text);

  while (measure_text (cr, shown) > width)
    {
      text = g_utf8_next_char (text);
      g_free (shown);
      shown = g_strconcat ("…", text, NULL);
    }

  return shown;
}

static void
draw_heading (const Plot *self)
{
  g_autofree char *scenario = scenario_describe (self->scenario);
  cairo_t *cr = self->cr;
  double column = 0;

  set_font (cr, 13, FALSE, MUTED);
  draw_text (cr, LEFT, 32, 0, scenario);

  for (guint run = 0; run < N_SIMULATIONS; run++)
    {
      g_autofree char *label = NULL;

      draw_line (cr, LEFT, 55.5 + 22 * run, LEFT + 20, 55.5 + 22 * run, colors[run], 3);
      set_font (cr, 13, TRUE, INK);
      label = shorten (cr, self->simulations[run].label, 220);
      draw_text (cr, LEFT + 30, 60 + 22 * run, 0, label);
      column = fmax (column, measure_text (cr, label));
    }

  set_font (cr, 13, FALSE, INK);
  for (guint run = 0; run < N_SIMULATIONS; run++)
    {
      g_autofree char *figures = summary_describe (&self->simulations[run]);

      draw_text (cr, LEFT + 46 + column, 60 + 22 * run, 0, figures);
    }
}

static void
draw_outages (const Plot *self, PanelKind kind)
{
  double top = self->panels[kind].top;

  for (guint i = 0; i < self->scenario->n_outages; i++)
    {
      const Outage *outage = &self->scenario->outages[i];
      double left = get_x (self, (double) outage->start),
             right = get_x (self, (double) outage->end);
      const char *name = ((const char *const[]){ "outage", "stall", "slow" })[outage->type];

      set_color (self->cr, TROUBLE, 0.09);
      cairo_rectangle (self->cr, left, top, fmax (right - left, 1), PANEL_HEIGHT);
      cairo_fill (self->cr);

      set_font (self->cr, 11, FALSE, TROUBLE);
      if (kind == PANEL_ANSWERED && measure_text (self->cr, name) + 4 < right - left)
        draw_text (self->cr, (left + right) / 2, top + 16, 0.5, name);
    }
}

static void
draw_grid (const Plot *self, PanelKind kind)
{
  static const char *const powers[] = { "≤ 1 ms", "10 ms", "100 ms" };
  const Panel *panel = &self->panels[kind];
  long n_steps = lround ((panel->most - panel->least) / panel->step);

  for (long i = 0; i <= n_steps; i++)
    {
      double value = panel->least + (double) i * panel->step;
      double y = round (get_y (panel, value));
      g_autofree char *label =
          kind != PANEL_LATENCY
              ? g_strdup_printf ("%.10g%s", value, kind == PANEL_ANSWERED ? "%" : "")
          : value < 6 ? g_strdup (powers[(int) value - 3])
                      : g_strdup_printf ("%.0f s", pow (10, value - 6));

      draw_line (self->cr, LEFT, y, RIGHT, y, GRID, 1);
      set_font (self->cr, 11, FALSE, MUTED);
      draw_text (self->cr, LEFT - 8, y + 4, 1, label);
    }

  set_font (self->cr, 12, TRUE, INK);
  draw_text (self->cr, LEFT, panel->top - 11, 0, titles[kind]);
}

static void
draw_capacity (const Plot *self)
{
  const Panel *panel = &self->panels[PANEL_LOAD];
  double y = get_y (panel, self->scenario->capacity);

  if (self->scenario->capacity == 0 || y < panel->top)
    return;

  cairo_set_dash (self->cr, (const double[]){ 4, 4 }, 2, 0);
  draw_line (self->cr, LEFT, y, RIGHT, y, MUTED, 1);
  cairo_set_dash (self->cr, NULL, 0, 0);
  set_font (self->cr, 11, FALSE, MUTED);
  draw_text (self->cr, RIGHT, y - 5, 1, "capacity");
}

static void
draw_series (const Plot *self, const Panel *panel, guint run)
{
  for (guint i = 0; i < self->n_points; i++)
    {
      double x = get_x (self, self->times[i]), y = get_y (panel, panel->values[run][i]);

      if (isnan (y))
        continue;

      /* So that a lone point is a dot. */
      if (!cairo_has_current_point (self->cr))
        cairo_move_to (self->cr, x, y);
      cairo_line_to (self->cr, x, y);
    }

  /* The line beneath is wider, so that it shows where the two agree. */
  set_color (self->cr, colors[run], 1);
  cairo_set_line_width (self->cr, run == 0 ? 1.75 : 3.25);
  cairo_stroke (self->cr);
}

static void
draw_time_axis (const Plot *self)
{
  double duration = (double) self->scenario->duration;
  guint scale = duration > 5 * G_TIME_SPAN_HOUR ? 2 : duration > 5 * G_TIME_SPAN_MINUTE ? 1 : 0;
  const char *name = ((const char *const[]){ "s", "min", "h" })[scale];
  double unit = G_TIME_SPAN_SECOND * pow (60, scale);
  double step = round_up (duration / unit / 10);
  double y = self->panels[N_PANELS - 1].top + PANEL_HEIGHT;

  for (int i = 0; i * step * unit <= duration + 1; i++)
    {
      g_autofree char *label = g_strdup_printf ("%g %s", i * step, name);
      double x = get_x (self, i * step * unit);

      draw_line (self->cr, x, y, x, y + 5, MUTED, 1);
      set_font (self->cr, 11, FALSE, MUTED);
      draw_text (self->cr, x, y + 20, 0.5, label);
    }
}

static void
draw (cairo_t *cr, const Simulation *simulations)
{
  g_autofree Plot *self = g_new0 (Plot, 1);

  self->cr = cr;
  self->scenario = simulations->scenario;
  self->simulations = simulations;
  for (guint run = 0; run < N_SIMULATIONS; run++)
    sample (self, run);

  set_color (cr, 0xffffff, 1);
  cairo_paint (cr);
  cairo_set_line_join (cr, CAIRO_LINE_JOIN_ROUND);
  cairo_set_line_cap (cr, CAIRO_LINE_CAP_ROUND);
  draw_heading (self);

  for (PanelKind kind = 0; kind < N_PANELS; kind++)
    {
      choose_scale (self, kind);
      draw_outages (self, kind);
      draw_grid (self, kind);
      for (guint run = N_SIMULATIONS; run-- > 0;)
        draw_series (self, &self->panels[kind], run);
    }

  draw_capacity (self);
  draw_time_axis (self);
}

static gboolean
has_suffix (const char *path, const char *suffix)
{
  const char *dot = strrchr (path, '.');

  return dot != NULL && g_ascii_strcasecmp (dot, suffix) == 0;
}

gboolean
plot_check_path (const char *path, GError **error)
{
  if (has_suffix (path, ".svg") || has_suffix (path, ".png"))
    return TRUE;

  g_set_error_literal (error, G_OPTION_ERROR, G_OPTION_ERROR_BAD_VALUE,
                       "--plot: the name must end in .svg or .png");

  return FALSE;
}

static cairo_status_t
collect (void *bytes, const unsigned char *data, unsigned int length)
{
  g_byte_array_append (bytes, data, length);

  return CAIRO_STATUS_SUCCESS;
}

gboolean
plot_write (const char *path, const Simulation *simulations, GError **error)
{
  g_autoptr (GByteArray) bytes = g_byte_array_new ();
  gboolean is_svg = has_suffix (path, ".svg");
  cairo_surface_t *surface =
      is_svg
          ? cairo_svg_surface_create_for_stream (collect, bytes, WIDTH, HEIGHT)
          : cairo_image_surface_create (CAIRO_FORMAT_RGB24, PNG_SCALE * WIDTH, PNG_SCALE * HEIGHT);
  cairo_t *cr = cairo_create (surface);
  cairo_font_options_t *font_options = cairo_font_options_create ();
  cairo_status_t status;

  /* Not the screen's settings, so that the picture is right on any other. */
  cairo_font_options_set_antialias (font_options, CAIRO_ANTIALIAS_GRAY);
  cairo_font_options_set_hint_metrics (font_options, CAIRO_HINT_METRICS_OFF);
  cairo_set_font_options (cr, font_options);
  cairo_font_options_destroy (font_options);

  if (!is_svg)
    cairo_scale (cr, PNG_SCALE, PNG_SCALE);
  draw (cr, simulations);

  status = cairo_status (cr);
  if (status == CAIRO_STATUS_SUCCESS && !is_svg)
    status = cairo_surface_write_to_png_stream (surface, collect, bytes);
  cairo_destroy (cr);
  cairo_surface_destroy (surface);

  if (status != CAIRO_STATUS_SUCCESS)
    return policy_fail (error, "cannot draw the plot: %s", cairo_status_to_string (status));

  return g_file_set_contents (path, (const char *) bytes->data, bytes->len, error);
}
