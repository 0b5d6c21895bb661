name: texgeo
display_name: texgeo
categories: [Segmentation, Measurement]
contributions:
  commands:
    - id: texgeo.segment
      title: Segment by painting
      python_name: texgeo.napari.segment:SegmentWidget
    - id: texgeo.maps
      title: Add texture maps
      python_name: texgeo.napari.maps:MapWidget
  widgets:
    - command: texgeo.segment
      display_name: Segment by painting
    - command: texgeo.maps
      display_name: Texture maps
