from geomdsl.frontends.cli import launch

launch()
